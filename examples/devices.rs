//! Lists the OpenCL devices, says which one is chosen, and what to install if there is none.

use clap::Parser;

/// Lists the OpenCL devices, with their limits and measured bandwidth.
#[derive(Parser)]
struct Arguments;

fn main() -> anyhow::Result<()> {
    Arguments::parse();
    offload::Settings::from_env()?.apply();
    print!("{}", offload::devices());
    Ok(())
}
