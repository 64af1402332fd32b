//! Makes SQLite ask the `budget` before it takes memory or writes a temporary file.
//!
//! SQLite's own heap limit is one for the process, where it would also fail the gateway's state, and it has none for
//! temporary files. So its allocator and its file system are wrapped, each by the interface meant for that.

#![expect(unsafe_code, reason = "rusqlite has no interface to SQLite's allocator or file system")]

use std::ffi::{CStr, c_int, c_void};
use std::ptr::null_mut;
use std::sync::{LazyLock, OnceLock};

use rusqlite::ffi::{self, sqlite3_file, sqlite3_io_methods, sqlite3_mem_methods, sqlite3_vfs};

use super::budget::Resource::{Disk, Memory};

/// SQLite's own allocator.
struct Allocator {
    malloc: unsafe extern "C" fn(c_int) -> *mut c_void,
    free: unsafe extern "C" fn(*mut c_void),
    realloc: unsafe extern "C" fn(*mut c_void, c_int) -> *mut c_void,
    size: unsafe extern "C" fn(*mut c_void) -> c_int,
}

static ALLOCATOR: OnceLock<Allocator> = OnceLock::new();

/// Puts the queries on file bases under their memory budget. `main` calls it before anything can use SQLite.
///
/// # Panics
/// If SQLite is in use already.
pub fn meter_sqlite_memory() {
    // SAFETY: the struct holds only optional functions and a pointer, so zeros are valid. SQLite refuses both calls
    // once it is initialised, and copies the struct that it is given.
    let code = unsafe {
        let mut methods: sqlite3_mem_methods = std::mem::zeroed();
        ffi::sqlite3_config(ffi::SQLITE_CONFIG_GETMALLOC, &raw mut methods);
        let sqlite3_mem_methods {
            xMalloc: Some(malloc),
            xFree: Some(free),
            xRealloc: Some(realloc),
            xSize: Some(size),
            ..
        } = methods
        else {
            panic!("SQLite was used before its memory was metered");
        };
        assert!(ALLOCATOR.set(Allocator { malloc, free, realloc, size }).is_ok(), "SQLite is metered already");
        methods =
            sqlite3_mem_methods { xMalloc: Some(allocate), xFree: Some(release), xRealloc: Some(resize), ..methods };
        ffi::sqlite3_config(ffi::SQLITE_CONFIG_MALLOC, &raw const methods)
    };
    assert_eq!(code, ffi::SQLITE_OK, "SQLite refused the allocator");
}

fn bytes(count: c_int) -> u64 {
    count.unsigned_abs().into()
}

/// Counts `wanted` before `work` allocates it, and then what the block really has.
fn counted(wanted: c_int, work: impl FnOnce(&Allocator) -> *mut c_void) -> *mut c_void {
    let Some(allocator) = ALLOCATOR.get() else { return null_mut() };
    if !Memory.take(bytes(wanted)) {
        return null_mut();
    }
    let block = work(allocator);
    // SAFETY: the block has just come from this allocator.
    let size = if block.is_null() { 0 } else { bytes(unsafe { (allocator.size)(block) }) };
    if size >= bytes(wanted) {
        // A block may be a little larger than was asked for. It exists by now, so the answer changes nothing.
        Memory.take(size - bytes(wanted));
    } else {
        Memory.release(bytes(wanted));
    }
    block
}

unsafe extern "C" fn allocate(size: c_int) -> *mut c_void {
    // SAFETY: the argument is SQLite's own, for its own allocator.
    counted(size, |allocator| unsafe { (allocator.malloc)(size) })
}

/// Both blocks count for a moment, as both may exist.
unsafe extern "C" fn resize(block: *mut c_void, size: c_int) -> *mut c_void {
    // SAFETY: SQLite passes a live block of this allocator.
    counted(size, |allocator| unsafe {
        let before = (allocator.size)(block);
        let resized = (allocator.realloc)(block, size);
        if !resized.is_null() {
            Memory.release(bytes(before));
        }
        resized
    })
}

unsafe extern "C" fn release(block: *mut c_void) {
    let Some(allocator) = ALLOCATOR.get() else { return };
    // SAFETY: SQLite passes a live block of this allocator.
    unsafe {
        Memory.release(bytes((allocator.size)(block)));
        (allocator.free)(block);
    }
}

/// The name of the file system that counts temporary files. It is SQLite's default one with another `xOpen`.
pub(super) static FILE_SYSTEM: LazyLock<&CStr> = LazyLock::new(|| {
    const NAME: &CStr = c"onegate";
    // SAFETY: SQLite always has a default file system, which lives for ever, as does the leaked copy.
    unsafe {
        let default = *ffi::sqlite3_vfs_find(std::ptr::null());
        let metered = sqlite3_vfs { zName: NAME.as_ptr(), pNext: null_mut(), xOpen: Some(open), ..default };
        ffi::sqlite3_vfs_register(Box::leak(Box::new(metered)), 0);
    }
    NAME
});

/// What an open temporary file's `pMethods` points to.
#[repr(C)]
struct Temporary {
    /// The default file system's, but for writing and closing.
    methods: sqlite3_io_methods,
    inner: *const sqlite3_io_methods,
    length: u64,
}

unsafe extern "C" fn open(
    _: *mut sqlite3_vfs,
    name: ffi::sqlite3_filename,
    file: *mut sqlite3_file,
    flags: c_int,
    granted: *mut c_int,
) -> c_int {
    // SAFETY: `file` has the room that the default file system asks for, since the copy kept its `szOsFile`. After a
    // successful open `pMethods` is valid, and SQLite reads nothing of it past the version's own methods.
    unsafe {
        let default = ffi::sqlite3_vfs_find(std::ptr::null());
        let code = (*default).xOpen.map_or(ffi::SQLITE_CANTOPEN, |open| open(default, name, file, flags, granted));
        if code == ffi::SQLITE_OK && flags & ffi::SQLITE_OPEN_DELETEONCLOSE != 0 {
            let inner = (*file).pMethods;
            // Version 1 has no memory mapping, through which a file would grow unseen and count as memory.
            let methods = sqlite3_io_methods { iVersion: 1, xWrite: Some(write), xClose: Some(close), ..*inner };
            (*file).pMethods = Box::into_raw(Box::new(Temporary { methods, inner, length: 0 })).cast();
        }
        code
    }
}

unsafe extern "C" fn write(file: *mut sqlite3_file, data: *const c_void, count: c_int, offset: i64) -> c_int {
    // SAFETY: only `open` installs this method, in a `Temporary`. One thread at a time uses a file.
    unsafe {
        let temporary = (*file).pMethods.cast::<Temporary>().cast_mut();
        let growth = (offset.unsigned_abs() + bytes(count)).saturating_sub((*temporary).length);
        if !Disk.take(growth) {
            return ffi::SQLITE_FULL;
        }
        (*temporary).length += growth;
        (*(*temporary).inner).xWrite.map_or(ffi::SQLITE_IOERR, |write| write(file, data, count, offset))
    }
}

unsafe extern "C" fn close(file: *mut sqlite3_file) -> c_int {
    // SAFETY: only `open` installs this method, in a boxed `Temporary`, and SQLite closes a file once.
    unsafe {
        let temporary = Box::from_raw((*file).pMethods.cast::<Temporary>().cast_mut());
        Disk.release(temporary.length);
        (*file).pMethods = temporary.inner;
        (*temporary.inner).xClose.map_or(ffi::SQLITE_OK, |close| close(file))
    }
}
