PREFIX ?= /usr/local
CARGO_TARGET_DIR ?= ../../../target
LIBRARY = libshmring_c.$(if $(filter Darwin,$(shell uname)),dylib,so)
TO = $(DESTDIR)$(PREFIX)

.PHONY: all install

all:
	cargo build --release --locked -p shmring-c

# Root may have no cargo: run `make` as yourself, then `sudo make -o all install`.
install: all
	install -d "$(TO)/include" "$(TO)/lib/pkgconfig"
	install -m 644 shmring.h "$(TO)/include"
	install "$(CARGO_TARGET_DIR)/release/$(LIBRARY)" "$(TO)/lib"
	sed -e '/^#/d' -e 's|^includedir=.*|includedir=$${pcfiledir}/../../include|' \
	    -e 's|^libdir=.*|libdir=$${pcfiledir}/..|' shmring.pc > "$(TO)/lib/pkgconfig/shmring.pc"
