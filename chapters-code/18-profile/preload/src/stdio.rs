//! `printf` and `fgets` reach `write` and `read` inside the C library, where the dynamic
//! linker has no say. But glibc goes through tables of function pointers, which we can edit.

use crate::watch::{Call, Way, watch};
use libc::{FILE, c_void};
use std::ffi::CStr;
use std::sync::OnceLock;

type Transfer = unsafe extern "C-unwind" fn(*mut FILE, *mut c_void, isize) -> isize;

/// The places of `read` and `write` in a table, which are part of glibc's binary interface.
const PLACES: [usize; 2] = [14, 15];
static ORIGINALS: OnceLock<[Transfer; 2]> = OnceLock::new();

unsafe extern "C-unwind" fn transfer<const WRITES: bool>(
    file: *mut FILE,
    bytes: *mut c_void,
    count: isize,
) -> isize {
    let original = ORIGINALS.wait()[WRITES as usize];
    let way = if WRITES { Way::Write } else { Way::Read };
    // SAFETY: glibc calls us with an open file, exactly as it would have called the original.
    unsafe {
        watch(Call::new(libc::fileno(file), way), || original(file, bytes, count))
    }
}

fn symbol(name: &CStr) -> *mut c_void {
    // SAFETY: the name is a C string.
    unsafe { libc::dlsym(libc::RTLD_NEXT, name.as_ptr()) }
}

pub fn divert() {
    let originals = [c"_IO_file_read", c"_IO_file_write"].map(symbol);
    let tables = [c"_IO_file_jumps", c"_IO_wfile_jumps"].map(symbol);
    if originals.iter().chain(&tables).any(|it| it.is_null()) {
        return; // this is not glibc
    }
    let ours: [Transfer; 2] = [transfer::<false>, transfer::<true>];
    // SAFETY: those two functions have this signature. We change only a pointer that is
    // inside a table and holds one of them, once its page is writable. The page stays
    // writable, because in some versions it also holds variables.
    unsafe {
        ORIGINALS.get_or_init(|| std::mem::transmute(originals));
        let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
        for (table, n) in tables.into_iter().flat_map(|it| [(it, 0), (it, 1)]) {
            let pointer = table.cast::<*mut c_void>().add(PLACES[n]);
            let start = pointer.map_addr(|it| it / page * page).cast();
            if *pointer == originals[n]
                && libc::mprotect(start, page, libc::PROT_READ | libc::PROT_WRITE) == 0
            {
                *pointer = ours[n] as *mut c_void;
            }
        }
    }
}
