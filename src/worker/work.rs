//! Takes a program as far as its job's goal: build, plan, launch, repeat.

use std::time::Duration;

use serde::de::DeserializeOwned;

use super::job::{Event, Goal, Launched, Report, Status, Work};
use super::pool::{self, Slot};
use super::process::{Fault, Watch};
use super::{Context, fault, signatures};
use crate::device::Device;
use crate::explain::codes::{ApiError, BUILD_PROGRAM_FAILURE, INVALID_BUILD_OPTIONS};
use crate::explain::log;
use crate::finding::{Finding, Rule, any_error};
use crate::launch::form;
use crate::launch::plan::{Launch, plan};
use crate::launch::results::Outcome;
use crate::limits;
use crate::protocol::{Built, Phase, Request};
use crate::source::outline::Outline;

/// The job cannot go on; the report says why.
type Step<T> = Result<T, Status>;

pub(super) fn perform(work: &Work, context: &Context) -> Report {
    let outline = Outline::of(&work.task.program);
    let mut report = Report { form: plan(&work.task.spec, &outline.kernels(), &outline).form, ..Report::default() };
    let Some(device) = work.device.as_ref().filter(|_| work.goal > Goal::Check) else { return report };
    let slot = context.pool.slot(device.id);
    let Ok(mut slot) = pool::claim(&slot, context.cancelled) else {
        return Report { status: Status::Cancelled, ..report };
    };
    let mut run = OnDevice {
        work,
        device,
        context,
        slot: &mut slot,
        report: &mut report,
        launch_limit: limits::DEFAULT_LAUNCH_TIME,
    };
    report.status = run.reach_goal(&outline).err().unwrap_or(Status::Ok);
    for finding in &mut report.findings {
        finding.device = Some(device.id.to_string());
    }
    report
}

struct OnDevice<'a> {
    work: &'a Work,
    device: &'a Device,
    context: &'a Context<'a>,
    slot: &'a mut Slot,
    report: &'a mut Report,
    launch_limit: Duration,
}

impl OnDevice<'_> {
    fn reach_goal(&mut self, outline: &Outline) -> Step<()> {
        let built = self.build()?;
        let kernels = signatures::merge(&built.kernels, &outline.kernels(), outline);
        let plan = plan(&self.work.task.spec, &kernels, outline);
        self.report.form = plan.form;
        if self.work.goal == Goal::Build {
            return Ok(());
        }
        let launch = plan.launch.map_err(|finding| self.stop(finding, Status::LaunchFailed))?;
        let earlier = self.report.findings.len();
        let result = self.launch(&launch);
        let guesses = form::guesses(&self.report.form);
        for finding in &mut self.report.findings[earlier..] {
            finding.place = finding.place.take().or_else(|| launch.kernel_place.clone());
            if let Some(guesses) = &guesses {
                *finding = finding.clone().help(format!("The fault may come from a guess: {guesses}."));
            }
        }
        result
    }

    fn stop(&mut self, finding: Finding, status: Status) -> Status {
        self.report.findings.push(finding);
        status
    }

    /// After any failure the helper is replaced, since its context may be dead. `refused` is the status for an API error.
    fn ask<T: DeserializeOwned>(&mut self, request: &Request, phase: Phase, refused: Status) -> Step<T> {
        let launch_limit = self.launch_limit;
        let limit = |phase: Phase| match phase {
            Phase::Listing => limits::LISTING_TIME,
            Phase::Building | Phase::Starting => limits::BUILD_TIME,
            Phase::Uploading | Phase::Downloading => limits::TRANSFER_TIME,
            Phase::Running => launch_limit,
            Phase::Repeating => launch_limit + Duration::from_secs(1),
        };
        let watch = Watch {
            cancelled: self.context.cancelled,
            limit: &limit,
            on_phase: &|phase| (self.context.emit)(Event::Phase(phase)),
        };
        let (mut stdout, mut stderr) = (String::new(), String::new());
        let answer = self.context.pool.warm(self.slot, self.device.id).and_then(|helper| {
            let answer = helper.call::<Result<T, Finding>>(request, phase, &watch);
            (stdout, stderr) = (helper.stdout.capture.take(), helper.stderr.capture.take());
            answer
        });
        let printed = match request {
            Request::Launch(_) => {
                self.report.printed = stdout;
                stderr
            }
            // A repeated kernel prints the same again.
            Request::Repeat => stderr,
            _ => stdout + &stderr,
        };
        self.report.chatter += &printed;
        let (finding, status) = match answer {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(finding)) if finding.rule == Rule::Crash => (Some(finding.output(&printed)), Status::Crashed),
            Ok(Err(finding)) => (Some(finding.output(&printed)), refused),
            Err(fault) => {
                let status = match fault {
                    Fault::Cancelled => Status::Cancelled,
                    Fault::TimedOut { .. } => Status::Timeout,
                    Fault::Died { .. } => Status::Crashed,
                    Fault::Unusable(_) => refused,
                };
                (fault::finding(&fault, &printed), status)
            }
        };
        *self.slot = Slot::default();
        self.report.findings.extend(finding);
        Err(status)
    }

    fn build(&mut self) -> Step<Built> {
        let program = &self.work.task.program;
        let request = Request::Build { device: self.device.id.index, unit: program.unit() };
        let mut built: Built = self.ask(&request, Phase::Building, Status::BuildFailed)?;
        let mut findings = log::findings(&built.log, |at| program.locate(at.file.as_deref(), at.line, at.column));
        if let Some(error) = &built.error {
            if !any_error(&findings) || error.number == INVALID_BUILD_OPTIONS {
                findings.insert(0, self.unexplained_failure(error, &built.log));
            }
            findings
                .iter_mut()
                .filter(|finding| finding.is_error())
                .for_each(|finding| finding.code = Some(error.code()));
            if error.number != BUILD_PROGRAM_FAILURE {
                *self.slot = Slot::default();
            }
        }
        self.report.findings.extend(findings);
        self.report.log = std::mem::take(&mut built.log);
        self.report.build_ns = Some(built.nanoseconds);
        if built.error.is_some() { Err(Status::BuildFailed) } else { Ok(built) }
    }

    /// A failed build whose log names no error.
    fn unexplained_failure(&self, error: &ApiError, log: &str) -> Finding {
        let finding = error.finding().output(&format!("{}\n{log}", self.report.chatter));
        match error.number {
            INVALID_BUILD_OPTIONS => finding.at(self.work.task.spec.options.as_ref().and_then(|options| options.place.clone())),
            BUILD_PROGRAM_FAILURE => Finding { help: None, ..finding }
                .help("The driver names no line. Build an example on this device: if that fails too, the installation is at fault and not your program."),
            _ => finding,
        }
    }

    fn launch(&mut self, launch: &Launch) -> Step<()> {
        self.launch_limit = launch.timeout;
        self.report.launched = Some(Launched {
            kernel: launch.kernel.clone(),
            global: launch.global.clone(),
            local: launch.local.clone(),
        });
        let request = Request::Launch(Box::new(launch.clone()));
        let (outcome, wrong): (Outcome, Vec<Finding>) = self.ask(&request, Phase::Uploading, Status::LaunchFailed)?;
        self.slot.results_of = Some(self.context.id);
        self.report.outcome = Some(outcome);
        if !wrong.is_empty() {
            self.report.findings.extend(wrong);
            return Err(Status::Wrong);
        }
        if self.work.goal == Goal::Repeat {
            self.report.samples = Some(self.ask(&Request::Repeat, Phase::Uploading, Status::LaunchFailed)?);
        }
        Ok(())
    }
}
