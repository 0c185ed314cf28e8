//! Prometheus metrics. No label holds anything that a client chose.

use std::time::Duration;

use foldhash::HashMap;
use prometheus::{
    Histogram, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, Opts, Registry,
    exponential_buckets,
};
use tonic::Code;

use super::method::Method;
use crate::proto::Outcome;

/// How many answers had each [`Outcome`], by its number.
pub type Outcomes = [u64; 6];

/// The counters and histograms that calls update. Gauges are read at each scrape.
pub struct Metrics {
    pub registry: Registry,
    calls: IntCounterVec,
    /// Each method's successes and durations, looked up once so that counting takes no lock.
    methods: HashMap<Method, (IntCounter, Histogram)>,
    answers: Vec<(usize, IntCounter)>,
}

impl Metrics {
    pub fn new() -> prometheus::Result<Self> {
        let registry = Registry::new();
        let counter = |name, help, labels: &[&str]| {
            let counter = IntCounterVec::new(Opts::new(name, help), labels)?;
            registry.register(Box::new(counter.clone())).map(|()| counter)
        };
        let calls =
            counter("wordladder_calls_total", "Calls that have ended.", &["method", "code"])?;
        let answers = counter("wordladder_answers_total", "Queries answered.", &["outcome"])?;
        let (name, help) = ("wordladder_call_duration_seconds", "From a call's start to its end.");
        let durations =
            HistogramOpts::new(name, help).buckets(exponential_buckets(25e-6, 4.0, 12)?);
        let durations = HistogramVec::new(durations, &["method"])?;
        registry.register(Box::new(durations.clone()))?;
        #[cfg(target_os = "linux")]
        registry.register(Box::new(prometheus::process_collector::ProcessCollector::for_self()))?;
        let methods = Method::all().map(|method| {
            let successes = calls.with_label_values(&[method.name(), "OK"]);
            (method, (successes, durations.with_label_values(&[method.name()])))
        });
        let answers = (1..)
            .map_while(|number| Outcome::try_from(number).ok())
            .map(|outcome| (outcome as usize, answers.with_label_values(&[outcome.as_str_name()])));
        Ok(Self { registry, methods: methods.collect(), answers: answers.collect(), calls })
    }

    pub fn count_call(&self, method: Method, code: Code, took: Duration) {
        let (successes, durations) = &self.methods[&method];
        match code {
            Code::Ok => successes.inc(),
            _ => self.calls.with_label_values(&[method.name(), &code_name(code)]).inc(),
        }
        durations.observe(took.as_secs_f64());
    }

    pub fn count_answers(&self, outcomes: &Outcomes) {
        for (outcome, counter) in self.answers.iter().filter(|(outcome, _)| outcomes[*outcome] > 0)
        {
            counter.inc_by(outcomes[*outcome]);
        }
    }
}

/// Spells a code as the gRPC specification does: `NotFound` is `NOT_FOUND`.
pub fn code_name(code: Code) -> String {
    let name = format!("{code:?}");
    let parts = name
        .char_indices()
        .flat_map(|(at, c)| (at > 0 && c.is_uppercase()).then_some('_').into_iter().chain([c]));
    parts.collect::<String>().to_uppercase()
}
