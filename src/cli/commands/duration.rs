//! Reads the flags that give a time.

use std::time::Duration;

/// Parses a flag's duration: `10` seconds, `500ms` or `5m`.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let duration = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    // A deadline much further off would overflow the clock.
    let century = Duration::from_secs(100 * 365 * 24 * 60 * 60);
    duration.map(|it| it.min(century)).ok_or("give seconds, or a time such as 500ms, 10s or 5m")
}
