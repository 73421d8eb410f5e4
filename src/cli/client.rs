//! Waits on the worker, which a command may do and the session may not.

use std::sync::mpsc;

use crate::device::select::{self, Choice};
use crate::device::{Device, Driver};
use crate::finding::{Finding, Rule, Severity};
use crate::worker::job::{Event, Job, Report, Work};
use crate::worker::{JobId, Worker};

pub struct Client {
    worker: Worker,
    events: mpsc::Receiver<(JobId, Event)>,
    pub drivers: Vec<Driver>,
}

impl Client {
    pub fn start() -> Self {
        let (sender, events) = mpsc::channel();
        Self { worker: Worker::start(move |id, event| drop(sender.send((id, event)))), events, drivers: Vec::new() }
    }

    /// Lists until every driver has answered, or `is_enough` says so.
    pub fn list(&mut self, thorough: bool, is_enough: impl Fn(&[Driver]) -> bool) {
        let job = self.worker.submit(Job::List { thorough });
        for (_, event) in &self.events {
            match event {
                Event::Drivers(drivers) => self.drivers = drivers,
                Event::Answered(index, driver) => self.drivers[index] = *driver,
                _ => return,
            }
            if is_enough(&self.drivers) {
                return self.worker.cancel(job);
            }
        }
    }

    /// Lists no longer than the choice needs.
    pub fn list_for(&mut self, selectors: &[Option<&str>]) {
        let is_decided = |drivers: &[Driver]| {
            selectors.iter().all(|selector| !matches!(select::choose(drivers, *selector), Choice::Pending))
        };
        self.list(false, |drivers| !selectors.is_empty() && is_decided(drivers));
    }

    /// The chosen devices, all of them for no selectors, and what stands in the way.
    pub fn choose(&self, selectors: &[Option<&str>]) -> (Vec<Device>, Vec<Finding>) {
        let (mut devices, mut findings) = (Vec::new(), Vec::new());
        for selector in selectors {
            match select::choose(&self.drivers, *selector) {
                Choice::Chosen(device) if !devices.contains(device) => devices.push(device.clone()),
                Choice::Failed(finding) => findings.push(finding),
                _ => {}
            }
        }
        if selectors.is_empty() {
            devices.extend(self.drivers.iter().flat_map(Driver::devices).cloned());
            findings.extend(devices.is_empty().then(|| select::no_device(&self.drivers)));
        }
        // Another driver's trouble is an error only when it may be why a device is missing.
        let severity = match (findings.iter().any(|finding| finding.rule == Rule::BrokenDriver), selectors.is_empty()) {
            (true, _) => Severity::Error,
            (false, true) => Severity::Warning,
            (false, false) => Severity::Note,
        };
        let is_named = selectors.iter().all(Option::is_some) && severity == Severity::Note;
        let faults =
            self.drivers.iter().filter_map(Driver::fault).filter(|fault| !is_named && !findings.contains(fault));
        let faults: Vec<Finding> = faults.map(|fault| Finding { severity, ..fault.clone() }).collect();
        (devices, [faults, findings].concat())
    }

    pub fn work(&mut self, work: Work) -> Report {
        let job = self.worker.submit(Job::Work(Box::new(work)));
        let report = self.events.iter().find_map(|(id, event)| match event {
            Event::Finished(report) if id == job => Some(*report),
            _ => None,
        });
        report.unwrap_or_default()
    }
}
