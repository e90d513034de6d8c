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
    if originals.iter().chain(&tables).all(|it| !it.is_null()) {
        // SAFETY: this is glibc, where those are two such functions and two such tables.
        unsafe {
            ORIGINALS.get_or_init(|| std::mem::transmute(originals));
            tables.into_iter().for_each(|it| edit(it));
        }
    }
}

/// A stream from `popen` has a table with no name, whose address follows the `FILE`.
///
/// # Safety
/// `file` is null, or an open stream.
pub unsafe fn divert_stream(file: *mut FILE) -> *mut FILE {
    const FILE_BYTES: usize = 216;
    if !file.is_null() && ORIGINALS.get().is_some() && cfg!(target_pointer_width = "64")
    {
        // SAFETY: that is the layout in every 64-bit glibc.
        unsafe { edit(*file.byte_add(FILE_BYTES).cast()) };
    }
    file
}

/// Its page stays writable, because in some versions it also holds variables.
///
/// # Safety
/// `table` is one of glibc's.
unsafe fn edit(table: *mut c_void) {
    let ours: [Transfer; 2] = [transfer::<false>, transfer::<true>];
    for ((place, original), ours) in PLACES.into_iter().zip(ORIGINALS.wait()).zip(ours)
    {
        // SAFETY: we change only a pointer that is inside the table and holds the function
        // that we stand in for, once its page is writable.
        unsafe {
            let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let pointer = table.cast::<*mut c_void>().add(place);
            let start = pointer.map_addr(|it| it / page * page).cast();
            if *pointer == *original as *mut c_void
                && libc::mprotect(start, page, libc::PROT_READ | libc::PROT_WRITE) == 0
            {
                *pointer = ours as *mut c_void;
            }
        }
    }
}
