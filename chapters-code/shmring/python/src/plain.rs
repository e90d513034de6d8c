//! Setting up `multiprocessing`'s pickler takes longer than a round trip. Small objects of
//! the built-in types do not need it.

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

/// Past this, looking costs more than it saves. It also ends a cycle.
const MOST_ITEMS: usize = 64;

pub fn is_plain(object: &Bound<PyAny>) -> bool {
    let mut budget = MOST_ITEMS;
    within(object, &mut budget)
}

fn within(it: &Bound<PyAny>, budget: &mut usize) -> bool {
    if *budget == 0 {
        return false;
    }
    *budget -= 1;
    if let Ok(tuple) = it.cast_exact::<PyTuple>() {
        tuple.iter().all(|it| within(&it, budget))
    } else if let Ok(list) = it.cast_exact::<PyList>() {
        list.iter().all(|it| within(&it, budget))
    } else if let Ok(dict) = it.cast_exact::<PyDict>() {
        dict.iter().all(|(key, value)| within(&key, budget) && within(&value, budget))
    } else {
        it.is_none()
            || it.is_exact_instance_of::<PyInt>()
            || it.is_exact_instance_of::<PyString>()
            || it.is_exact_instance_of::<PyFloat>()
            || it.is_exact_instance_of::<PyBytes>()
            || it.is_exact_instance_of::<PyBool>()
    }
}
