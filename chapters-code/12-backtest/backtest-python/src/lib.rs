//! The kernels as a Python module. `../backtest.pyi` documents it.

#[pyo3::pymodule(name = "backtest")]
mod module {
    use ::backtest::{Kernel, limits};
    use clap::ValueEnum;
    use pyo3::buffer::PyBuffer;
    use pyo3::exceptions::PyValueError;
    use pyo3::prelude::*;
    use std::time::Instant;

    #[pyfunction]
    fn sweep(
        py: Python,
        close: PyBuffer<f64>,
        windows: PyBuffer<i64>,
        kernel: &str,
    ) -> PyResult<(Vec<f64>, Vec<i64>, u128)> {
        let kernel = Kernel::from_str(kernel, false).map_err(PyValueError::new_err)?;
        if close.dimensions() != 1
            || !close.is_c_contiguous()
            || !matches!(windows.shape(), [_, 6])
        {
            return Err(PyValueError::new_err(
                "it takes one contiguous row of prices, and rows of six windows",
            ));
        }
        let close = match close.item_count() {
            0 => &[],
            // SAFETY: the buffer holds this many aligned floats in a row. No Python code
            // can change them while we hold the GIL, which we do until we return.
            bars => unsafe { std::slice::from_raw_parts(close.buf_ptr().cast(), bars) },
        };
        let windows = windows.to_vec(py)?;
        let grid = limits::check_prices(close)
            .and_then(|()| limits::check_grid(close.len(), windows.as_chunks().0))
            .map_err(|error| PyValueError::new_err(error.to_string()))?;
        let start = Instant::now();
        let outcomes = kernel.sweep(close, &grid);
        let computing = start.elapsed().as_nanos();
        let (pnl, trades) = outcomes.iter().map(|it| (it.pnl, it.trades)).unzip();
        Ok((pnl, trades, computing))
    }
}
