//! Prometheus metrics. No label holds anything that a client chose.

use std::time::Duration;

use foldhash::HashMap;
use prometheus::{
    Histogram, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, IntGauge, Opts, Registry,
    TextEncoder, exponential_buckets,
};
use tonic::Code;

use super::{Service, method::Method};
use crate::proto::Outcome;

/// How many answers had each [`Outcome`], by its number.
pub type Outcomes = [u64; 6];

/// The counters and histograms that calls update. Gauges are read at each scrape.
pub struct Metrics {
    registry: Registry,
    calls: IntCounterVec,
    /// Each method's successes and durations, looked up once so that counting takes no lock.
    methods: HashMap<Method, (IntCounter, Histogram)>,
    answers: Vec<(usize, IntCounter)>,
}

impl Metrics {
    pub fn new() -> prometheus::Result<Self> {
        let calls = IntCounterVec::new(
            Opts::new("wordladder_calls_total", "Calls that have ended."),
            &["method", "code"],
        )?;
        let answers = IntCounterVec::new(
            Opts::new("wordladder_answers_total", "Queries answered."),
            &["outcome"],
        )?;
        let durations = HistogramOpts::new(
            "wordladder_call_duration_seconds",
            "From a call's start to its end.",
        );
        let durations = HistogramVec::new(
            durations.buckets(exponential_buckets(25e-6, 4.0, 12)?),
            &["method"],
        )?;
        let registry = Registry::new();
        registry.register(Box::new(calls.clone()))?;
        registry.register(Box::new(answers.clone()))?;
        registry.register(Box::new(durations.clone()))?;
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

impl Service {
    /// Renders every metric in Prometheus's text format.
    pub fn report(&self) -> prometheus::Result<String> {
        let (lists, budget, now) = (self.catalog.lists(), &self.catalog.budget, Registry::new());
        let loaded = || lists.iter().filter_map(|(_, list)| list.as_ref());
        for (name, help, value) in [
            ("open_calls", "Calls under way.", self.calls.open()),
            ("queue_depth", "Jobs that wait for a worker.", self.workers.scheduler.depth()),
            ("lists", "Lists that answer.", loaded().count()),
            (
                "lists_warming",
                "Lists whose distances are being precomputed.",
                loaded().filter(|list| list.is_warming()).count(),
            ),
            (
                "cold_words",
                "Words that are in large components with no precomputed distances, over all lists.",
                loaded().map(|list| list.cold_words()).sum(),
            ),
            (
                "lists_unloaded",
                "Stored lists that are damaged or do not fit.",
                lists.len() - loaded().count(),
            ),
            ("memory_limit_bytes", "The budget for lists, uploads and distances.", budget.limit()),
            ("memory_lists_bytes", "Memory that lists and uploads hold.", budget.usage().needed),
            (
                "memory_distances_bytes",
                "Memory that precomputed distances hold.",
                budget.usage().optional,
            ),
            (
                "memory_in_flight_bytes",
                "Memory set aside for large requests and responses.",
                self.calls.buffers.usage().needed,
            ),
        ] {
            let gauge = IntGauge::new(format!("wordladder_{name}"), help)?;
            gauge.set(value.try_into().unwrap_or(i64::MAX));
            now.register(Box::new(gauge))?;
        }
        let store_errors =
            IntCounter::new("wordladder_store_errors_total", "Requests to the store that failed.")?;
        store_errors.inc_by(self.catalog.store_errors());
        now.register(Box::new(store_errors))?;
        TextEncoder::new()
            .encode_to_string(&[self.metrics.registry.gather(), now.gather()].concat())
    }
}
