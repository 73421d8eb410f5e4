//! The helper's other trade: loading libclang, and running the rules on what it parses.

use rustix::process::{self, Resource, Rlimit};

use crate::device::target::Target;
use crate::launch::spec::Task;
use crate::limits;
use crate::protocol::NoReview;
use crate::rules::review::{Review, review};
use crate::source::clang::FrontEnd;

#[derive(Default)]
pub struct Analyst(Option<Result<FrontEnd, String>>);

impl Analyst {
    pub fn review(&mut self, task: &Task, targets: &[Target]) -> Result<Review, NoReview> {
        let front_end = self.0.get_or_insert_with(|| {
            // A few lines of macros can expand without end.
            let most = Some(limits::ANALYSIS_MEMORY);
            let _ = process::setrlimit(Resource::Data, Rlimit { current: most, maximum: most });
            FrontEnd::load()
        });
        let front_end = front_end.as_ref().map_err(|why| NoReview::Missing(why.clone()))?;
        let unit = task.program.unit();
        review(task, targets, &|dialect| front_end.parse(&unit, &dialect.clang_flags(&unit))).map_err(NoReview::Failed)
    }
}
