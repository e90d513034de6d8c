//! Pickles of small objects of the built-in types.
//!
//! For these, `pickle` spends most of its time setting itself up, and that is longer than
//! the journey. What we write is an ordinary pickle, in the few opcodes below. Whatever we
//! cannot write or read is left to `pickle`.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

const LONGEST: usize = 1024;
const DEEPEST: usize = 16;

const PROTOCOL_4: [u8; 2] = [0x80, 4];
const NONE: u8 = b'N';
const TRUE: u8 = 0x88;
const FALSE: u8 = 0x89;
const FLOAT: u8 = b'G';
// Each of these is followed by a length in one byte.
const INTEGER: u8 = 0x8a;
const TEXT: u8 = 0x8c;
const BYTES: u8 = b'C';
// A container is a mark, its items, and its type.
const MARK: u8 = b'(';
const TUPLE: u8 = b't';
const LIST: u8 = b'l';
const DICT: u8 = b'd';
const STOP: u8 = b'.';

pub fn dump(object: &Bound<PyAny>) -> Option<Vec<u8>> {
    let mut writer = Writer { out: Vec::with_capacity(256), mutables: Vec::new() };
    writer.out.extend(PROTOCOL_4);
    writer.write(object, 0)?;
    writer.out.push(STOP);
    Some(writer.out)
}

struct Writer {
    out: Vec<u8>,
    /// A list or dict that appears twice must arrive as one object, which needs `pickle`.
    mutables: Vec<usize>,
}

impl Writer {
    fn write(&mut self, it: &Bound<PyAny>, depth: usize) -> Option<()> {
        if self.out.len() > LONGEST || depth > DEEPEST {
            return None;
        }
        if let Ok(text) = it.cast_exact::<PyString>() {
            (text.len().ok()? < 256).then_some(())?; // or Python would encode it for nothing
            self.counted(TEXT, text.to_str().ok()?.as_bytes())?;
        } else if it.is_exact_instance_of::<PyInt>() {
            self.counted(INTEGER, &it.extract::<i64>().ok()?.to_le_bytes())?;
        } else if let Ok(number) = it.cast_exact::<PyFloat>() {
            self.out.push(FLOAT);
            self.out.extend(number.value().to_be_bytes());
        } else if let Ok(bytes) = it.cast_exact::<PyBytes>() {
            self.counted(BYTES, bytes.as_bytes())?;
        } else if let Ok(truth) = it.cast_exact::<PyBool>() {
            self.out.push(if truth.is_true() { TRUE } else { FALSE });
        } else if it.is_none() {
            self.out.push(NONE);
        } else if let Ok(tuple) = it.cast_exact::<PyTuple>() {
            self.container(TUPLE, tuple.iter(), depth)?;
        } else if let Ok(list) = it.cast_exact::<PyList>() {
            self.first_sight(it, depth)?.container(LIST, list.iter(), depth)?;
        } else {
            let items = it.cast_exact::<PyDict>().ok()?.iter().flat_map(<[_; 2]>::from);
            self.first_sight(it, depth)?.container(DICT, items, depth)?;
        }
        Some(())
    }

    fn counted(&mut self, opcode: u8, bytes: &[u8]) -> Option<()> {
        self.out.extend([opcode, bytes.len().try_into().ok()?]);
        self.out.extend_from_slice(bytes);
        Some(())
    }

    /// The outermost could only come again inside itself, and then the depth runs out.
    fn first_sight(&mut self, it: &Bound<PyAny>, depth: usize) -> Option<&mut Self> {
        if depth > 0 {
            (!self.mutables.contains(&it.as_ptr().addr())).then_some(())?;
            self.mutables.push(it.as_ptr().addr());
        }
        Some(self)
    }

    fn container<'py>(
        &mut self,
        opcode: u8,
        mut items: impl Iterator<Item = Bound<'py, PyAny>>,
        depth: usize,
    ) -> Option<()> {
        self.out.push(MARK);
        items.try_for_each(|it| self.write(&it, depth + 1))?;
        self.out.push(opcode);
        Some(())
    }
}

pub fn load<'py>(py: Python<'py>, pickled: &[u8]) -> Option<Bound<'py, PyAny>> {
    let mut rest = pickled.strip_prefix(&PROTOCOL_4)?;
    let object = read(py, &mut rest, 0)?;
    (rest == [STOP]).then_some(object)
}

fn read<'py>(
    py: Python<'py>,
    rest: &mut &[u8],
    depth: usize,
) -> Option<Bound<'py, PyAny>> {
    match *rest.split_off_first()? {
        TEXT => str::from_utf8(counted(rest)?).ok()?.into_bound_py_any(py),
        INTEGER => {
            i64::from_le_bytes(counted(rest)?.try_into().ok()?).into_bound_py_any(py)
        }
        FLOAT => f64::from_be_bytes(rest.split_off(..8)?.try_into().ok()?)
            .into_bound_py_any(py),
        BYTES => PyBytes::new(py, counted(rest)?).into_bound_py_any(py),
        opcode @ (TRUE | FALSE) => (opcode == TRUE).into_bound_py_any(py),
        NONE => py.None().into_bound_py_any(py),
        MARK if depth <= DEEPEST => return read_container(py, rest, depth),
        _ => return None,
    }
    .ok()
}

fn read_container<'py>(
    py: Python<'py>,
    rest: &mut &[u8],
    depth: usize,
) -> Option<Bound<'py, PyAny>> {
    let mut items = Vec::with_capacity(16);
    while !matches!(*rest.first()?, TUPLE | LIST | DICT) {
        items.push(read(py, rest, depth + 1)?);
    }
    match *rest.split_off_first()? {
        TUPLE => PyTuple::new(py, items).ok().map(Bound::into_any),
        LIST => PyList::new(py, items).ok().map(Bound::into_any),
        _ => {
            let (dict, (pairs, [])) = (PyDict::new(py), items.as_chunks()) else {
                return None;
            };
            pairs.iter().try_for_each(|[key, value]| dict.set_item(key, value)).ok()?;
            Some(dict.into_any())
        }
    }
}

fn counted<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = *rest.split_off_first()?;
    rest.split_off(..usize::from(length))
}
