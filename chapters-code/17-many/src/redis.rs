//! The same batches, against a real server. It is ours alone, and saves nothing.

use anyhow::{Result, bail, ensure};
use harness::{Launch, Sample, run_tool};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// `INCR n`, which adds one to a counter. The reply is a colon and the new count.
const INCREMENT: &[u8] = b"*2\r\n$4\r\nINCR\r\n$1\r\nn\r\n";

pub fn measure(launch: &Launch) -> Result<Sample> {
    let mut server = BufReader::new(start(launch)?);
    let (mut count, mut line, mut sample) = (0u64, String::new(), Sample::default());
    for depth in launch.settings.list("depths") {
        let batch = INCREMENT.repeat(depth);
        let mut batches = |how_many: usize| -> Result<f64> {
            let start = Instant::now();
            for _ in 0..how_many {
                server.get_mut().write_all(&batch)?;
                for _ in 0..depth {
                    line.clear();
                    server.read_line(&mut line)?;
                    count += 1;
                    let found = line.strip_prefix(':').map(|it| it.trim_end().parse());
                    ensure!(found == Some(Ok(count)), "Redis answered {line:?}");
                }
            }
            Ok((how_many * depth) as f64 / start.elapsed().as_secs_f64())
        };
        let timed = launch.settings.get("calls") / 20;
        batches(timed.div_ceil(10))?;
        sample = sample.with(&format!("{depth}.rate_per_s"), batches(timed)?);
    }
    Ok(sample)
}

/// The server ends with the launch's process group.
fn start(launch: &Launch) -> Result<UnixStream> {
    run_tool(Command::new("redis-server").arg("--version"))?;
    let folder = launch.scratch()?;
    let mut command = Command::new("redis-server");
    command.args(["--port", "0", "--unixsocket", "redis", "--save", ""]);
    command.current_dir(&folder).stdout(Stdio::null()).stderr(Stdio::null());
    let mut server = launch.spawn_as_peer(&mut command)?;
    loop {
        if let Ok(connection) = UnixStream::connect(folder.join("redis")) {
            return Ok(connection);
        }
        if let Some(status) = server.try_wait()? {
            bail!("redis-server ended at once ({status})");
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}
