//! What NVIDIA's management library says of a card, where it is installed.

use std::sync::LazyLock;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use nvml_wrapper::Nvml;

static NVML: LazyLock<Option<Nvml>> = LazyLock::new(|| Nvml::init().ok());

/// Runs `work`, and gives the highest utilisation (from 0 to 1) and watts seen meanwhile. NVML
/// averages over up to a second, so short work reads low.
pub(super) fn watching<T>(
    pci_address: Option<String>,
    work: impl FnOnce() -> T,
) -> (T, [Option<f64>; 2]) {
    let card = pci_address.and_then(|address| NVML.as_ref()?.device_by_pci_bus_id(address).ok());
    let Some(card) = card else { return (work(), [None; 2]) };
    let (running, stopped) = channel::<()>();
    std::thread::scope(|scope| {
        let watcher = scope.spawn(move || {
            let mut highest = [None; 2];
            loop {
                let goes_on = stopped.recv_timeout(Duration::from_millis(50))
                    == Err(RecvTimeoutError::Timeout);
                let now =
                    [card.utilization_rates().ok().map(|rates| rates.gpu), card.power_usage().ok()];
                highest = [0, 1].map(|index| highest[index].max(now[index]));
                if !goes_on {
                    return [(highest[0], 100.0), (highest[1], 1000.0)]
                        .map(|(value, unit)| Some(f64::from(value?) / unit));
                }
            }
        });
        let result = work();
        drop(running);
        (result, watcher.join().unwrap_or_default())
    })
}
