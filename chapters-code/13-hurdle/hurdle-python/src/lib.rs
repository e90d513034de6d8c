//! The live engine as a Python module. `../hurdle.pyi` documents it.

#[pyo3::pymodule(name = "hurdle")]
mod module {
    use pyo3::exceptions::PyValueError;
    use pyo3::prelude::*;

    #[pyclass]
    struct Sweep(::hurdle::Sweep);

    #[pymethods]
    impl Sweep {
        #[new]
        fn new(grid: Vec<[usize; 6]>, bars: usize) -> PyResult<Self> {
            if grid.is_empty()
                || !grid.iter().flatten().all(|it| (1..=1_000_000).contains(it))
            {
                return Err(PyValueError::new_err(
                    "it needs windows, of 1 to 1,000,000 bars",
                ));
            }
            Ok(Self(::hurdle::Sweep::new(grid, bars)))
        }

        fn feed(&mut self, piece: &[u8]) -> &[u8] {
            self.0.feed(piece)
        }
    }
}
