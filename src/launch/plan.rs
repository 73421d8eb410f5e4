//! Joins what the user gave with a kernel's signature, into a launch that the runner can trust.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::data::{self, Data};
use super::expect::Expectation;
use super::expr::Expr;
use super::form::{Field, Key, Origin};
use super::guess::{Given, guess};
use super::scope::Scope;
use super::spec::{Setting, Spec};
use crate::bench::rates::Effort;
use crate::finding::{Finding, Place, Rule};
use crate::source::outline::Outline;
use crate::source::types::{Element, Parameter, Signature, Space};
use crate::{limits, text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    pub kernel: String,
    pub global: Vec<u64>,
    /// Empty when the driver chooses.
    pub local: Vec<u64>,
    pub offset: Vec<u64>,
    pub timeout: Duration,
    pub arguments: Vec<Argument>,
    pub effort: Effort,
    pub kernel_place: Option<Place>,
    pub local_place: Option<Place>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Argument {
    pub name: String,
    pub element: Element,
    pub value: Value,
    pub is_guessed: bool,
    /// Where its value is written, or else the parameter.
    pub place: Option<Place>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    Bytes(Vec<u8>),
    /// Local memory for this many elements.
    Local(u64),
    Buffer(Box<Buffer>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Buffer {
    pub data: Data,
    pub is_writable: bool,
    pub expected: Option<Expectation>,
    /// Width and height, where the launch suggests rows.
    pub shape: Option<(u64, u64)>,
}

impl Argument {
    pub fn bytes_of_zero(name: &str, count: u64) -> Self {
        Self::zeros(name, Element::vector(crate::source::types::Scalar::Uchar, 1), count)
    }

    pub fn zeros(name: &str, element: Element, count: u64) -> Self {
        let data = Data { count, source: data::Source::Repeat(Vec::new()) };
        let value = Value::Buffer(Box::new(Buffer { data, is_writable: true, expected: None, shape: None }));
        Self { name: name.to_owned(), element, value, is_guessed: false, place: None }
    }

    pub fn buffer(&self) -> Option<&Buffer> {
        match &self.value {
            Value::Buffer(buffer) => Some(buffer),
            _ => None,
        }
    }

    /// The value of an integer scalar that the user gave.
    pub fn integer(&self) -> Option<i128> {
        match (&self.value, self.element.lanes.as_slice()) {
            (Value::Bytes(bytes), [lane]) if !lane.scalar.is_float() && !self.is_guessed => {
                super::number::Number::read(lane.scalar, bytes).as_integer()
            }
            _ => None,
        }
    }

    pub fn bytes(&self) -> u64 {
        let count = match &self.value {
            Value::Bytes(_) => 1,
            Value::Local(count) => *count,
            Value::Buffer(buffer) => buffer.data.count,
        };
        count.saturating_mul(self.element.size as u64)
    }
}

/// The form is there even when the launch is wrong, since that is where it gets mended.
pub struct Plan {
    pub form: Vec<Field>,
    pub launch: Result<Launch, Finding>,
}

fn mismatch(message: String) -> Finding {
    Finding::error(Rule::ArgumentMismatch, message)
}

fn origin<T>(given: Option<&Setting<T>>) -> Origin {
    given.map_or(Origin::Guessed, |given| if given.place.is_some() { Origin::Written } else { Origin::Overridden })
}

pub fn plan(spec: &Spec, kernels: &[Signature], outline: &Outline) -> Plan {
    let names = text::joined(kernels.iter().map(|kernel| &kernel.name), ", ");
    let unnamed = match kernels {
        [only] => only.name.clone(),
        _ => String::new(),
    };
    let optional = |key: Key, given: &Option<Setting<String>>, absent: String, hint: String| Field {
        key,
        text: given.as_ref().map_or(absent, |given| given.value.clone()),
        origin: given.as_ref().map_or(Origin::Written, |given| origin(Some(given))),
        hint,
    };
    let mut form = vec![
        optional(Key::Kernel, &spec.kernel, unnamed, format!("one of {names}")),
        optional(Key::Options, &spec.options, String::new(), "build options".to_owned()),
    ];
    let launch = choose_kernel(spec, kernels).and_then(|kernel| plan_kernel(spec, kernel, outline, &mut form));
    Plan { form, launch }
}

fn choose_kernel<'a>(spec: &Spec, kernels: &'a [Signature]) -> Result<&'a Signature, Finding> {
    let names: Vec<&str> = kernels.iter().map(|kernel| kernel.name.as_str()).collect();
    match (&spec.kernel, kernels) {
        (_, []) => Err(mismatch("the program has no kernel to run".to_owned())
            .help("A function that the host can launch is declared `kernel void`.")),
        (None, [only]) => Ok(only),
        (None, _) => Err(Finding::bad_input(format!("the program has {} kernels, and none is chosen", names.len()))
            .help(format!(
                "Choose with --kernel, or `kernel = \"name\"` in the launch block: {}.",
                text::shortened(&names.join(", "), 600)
            ))),
        (Some(name), _) => kernels.iter().find(|kernel| kernel.name == name.value).ok_or_else(|| {
            mismatch(format!("the program has no kernel `{}`", name.value))
                .at(name.place.clone())
                .help(text::suggestion(&name.value, &names, "kernels"))
        }),
    }
}

/// Each parameter's setting, whether keyed by name or by position.
fn by_position<'a>(entries: &'a [(String, Setting)], kernel: &Signature) -> Result<Vec<Option<&'a Setting>>, Finding> {
    let names: Vec<&str> = kernel.parameters.iter().map(|parameter| parameter.name.as_str()).collect();
    let mut settings: Vec<Option<&Setting>> = vec![None; names.len()];
    for (key, setting) in entries {
        let position = names.iter().position(|name| name == key).or(key.parse().ok());
        let Some(slot) = position.and_then(|position| settings.get_mut(position)) else {
            return Err(mismatch(format!("the kernel `{}` has no parameter `{key}`", kernel.name))
                .at(setting.place.clone())
                .help(text::suggestion(key, &names, "parameters")));
        };
        if slot.replace(setting).is_some() && setting.place.is_some() {
            return Err(Finding::bad_input(format!("the parameter `{key}` is given twice, by name and by position"))
                .at(setting.place.clone()));
        }
    }
    Ok(settings)
}

fn plan_kernel(spec: &Spec, kernel: &Signature, outline: &Outline, form: &mut Vec<Field>) -> Result<Launch, Finding> {
    let (args, expect) = (by_position(&spec.args, kernel)?, by_position(&spec.expect, kernel)?);
    let mut scope = Scope::new(outline);
    for (parameter, given) in kernel.parameters.iter().zip(&args) {
        if let (Space::Private, Some(given)) = (parameter.space, given) {
            scope.bind(&parameter.name, given.value.clone());
        }
    }
    let given = Given {
        spec,
        global: spec.global.as_ref(),
        local: spec.local.as_ref(),
        offset: spec.offset.as_ref(),
        args: &args,
        expect: &expect,
    };
    let guess = guess(kernel, &given, outline, &mut scope);
    let or_guess =
        |given: Option<&Setting>, guess: &Expr| given.cloned().unwrap_or_else(|| Setting::unplaced(guess.clone()));
    let (global, local) = (or_guess(given.global, &guess.global), or_guess(given.local, &guess.local));
    form.push(size_field(Key::Global, &global.value, given.global, "work-items in all, such as 1024 or 640x480"));
    form.push(size_field(Key::Local, &local.value, given.local, "work-items in a group, or auto"));
    form.extend(kernel.parameters.iter().enumerate().map(|(at, parameter)| Field {
        key: Key::Argument(parameter.name.clone()),
        text: guess.args[at].to_string(),
        origin: origin(args[at]),
        hint: parameter.declared_type(),
    }));

    let mut launch = range(spec, &global, &local, &scope)?;
    launch.kernel.clone_from(&kernel.name);
    launch.kernel_place.clone_from(&kernel.place);
    let seed = spec.seed.as_ref().map_or(Ok(0), |seed| scope.whole(&seed.value).map_err(unreadable("seed", seed)))?;
    let shapes = [guess.active.as_slice(), launch.global.as_slice()].map(<[u64]>::to_vec);
    for (at, parameter) in kernel.parameters.iter().enumerate() {
        let setting = or_guess(args[at], &guess.args[at]);
        let reader = Reader { parameter, spec, scope: &scope, seed: data::stream_seed(seed, at) };
        let mut argument = reader.argument(&setting).map_err(|fault| about(fault, parameter, &setting))?;
        argument.is_guessed = args[at].is_none();
        if let Some(expected) = expect[at] {
            reader.expect(&mut argument, expected).map_err(|fault| about(fault, parameter, expected))?;
        }
        if let Value::Buffer(buffer) = &mut argument.value {
            buffer.shape = shape(buffer.data.count, &shapes);
        }
        launch.arguments.push(argument);
    }
    launch.effort = effort(spec, &launch.arguments, &scope)?;
    Ok(launch)
}

fn effort(spec: &Spec, arguments: &[Argument], scope: &Scope) -> Result<Effort, Finding> {
    let amount = |key: &str, setting: &Setting| {
        let amount = scope.number(&setting.value).map(|number| number.as_f64());
        let positive =
            |amount: f64| (amount > 0.0 && amount.is_finite()).then_some(amount).ok_or("it must be above 0".to_owned());
        amount.and_then(positive).map_err(unreadable(key, setting))
    };
    let bytes = spec.bytes.as_ref().map(|bytes| amount("bytes", bytes)).transpose()?;
    let buffers = arguments.iter().filter(|argument| argument.buffer().is_some());
    Ok(Effort {
        flops: spec.flops.as_ref().map(|flops| amount("flops", flops)).transpose()?,
        bytes: bytes.unwrap_or_else(|| buffers.map(|buffer| buffer.bytes() as f64).sum()),
        bytes_estimated: bytes.is_none(),
    })
}

fn size_field(key: Key, sizes: &Expr, given: Option<&Setting>, hint: &str) -> Field {
    let (text, origin) = match sizes.members() {
        [] => ("auto".to_owned(), given.map_or(Origin::Written, |_| origin(given))),
        members => (text::joined(members, " × "), origin(given)),
    };
    Field { key, text, origin, hint: hint.to_owned() }
}

fn shape(count: u64, ranges: &[Vec<u64>]) -> Option<(u64, u64)> {
    let planes = || ranges.iter().filter(|range| range.len() > 1);
    let exact = planes().find(|range| range.iter().try_fold(1u64, |all, &size| all.checked_mul(size)) == Some(count));
    let square = planes().next().map(|_| count.isqrt()).filter(|side| side * side == count && *side > 1);
    exact.map(|range| range[0]).or(square).map(|width| (width, count / width))
}

fn unreadable(key: &str, setting: &Setting) -> impl Fn(String) -> Finding {
    move |why| Finding::bad_input(format!("`{key}`: {why}")).at(setting.place.clone())
}

fn about(mut fault: Finding, parameter: &Parameter, setting: &Setting) -> Finding {
    fault.message = format!("`{}` ({}): {}", parameter.name, parameter.declared_type(), fault.message);
    fault.at(setting.place.clone().or_else(|| parameter.place.clone()))
}

/// The launch without its kernel and arguments.
fn range(spec: &Spec, global: &Setting, local: &Setting, scope: &Scope) -> Result<Launch, Finding> {
    let dimensions = global.value.members().len();
    let sizes = |key: &str, setting: &Setting| {
        let sizes = setting.value.members().iter().map(|size| scope.whole(size));
        let sizes: Vec<u64> = sizes.collect::<Result<_, _>>().map_err(unreadable(key, setting))?;
        let problem = match sizes.len() {
            0 if key != "global" => return Ok(sizes),
            count @ (0 | 4..) => format!("`{key}` has {count} sizes, but a launch has 1 to 3 dimensions"),
            count if count != dimensions => {
                format!("`{key}` has {}, but `global` has {dimensions}", text::counted(count as u64, "dimension"))
            }
            _ if key != "offset" && sizes.contains(&0) => {
                format!("`{key}` has a size of 0, so there is nothing to run")
            }
            _ if key != "offset" && sizes.iter().try_fold(1u64, |all, &size| all.checked_mul(size)).is_none() => {
                format!("`{key}` has more work-items than a 64-bit number can count")
            }
            _ => return Ok(sizes),
        };
        Err(Finding::error(Rule::WorkGroupSize, problem).at(setting.place.clone()))
    };
    let timeout = |setting: &Setting| {
        let seconds = scope.number(&setting.value).map_err(unreadable("timeout", setting))?.as_f64();
        let allowed = Duration::try_from_secs_f64(seconds)
            .ok()
            .filter(|time| !time.is_zero() && *time <= limits::LONGEST_LAUNCH_TIME);
        allowed.ok_or_else(|| {
            unreadable("timeout", setting)(format!(
                "it must be above 0 and at most {} seconds",
                limits::LONGEST_LAUNCH_TIME.as_secs()
            ))
        })
    };
    Ok(Launch {
        global: sizes("global", global)?,
        local: sizes("local", local)?,
        offset: spec.offset.as_ref().map_or(Ok(Vec::new()), |offset| sizes("offset", offset))?,
        timeout: spec.timeout.as_ref().map_or(Ok(limits::DEFAULT_LAUNCH_TIME), timeout)?,
        local_place: local.place.clone().or_else(|| global.place.clone()),
        ..Launch::default()
    })
}

/// Reads the settings of one parameter.
struct Reader<'a> {
    parameter: &'a Parameter,
    spec: &'a Spec,
    scope: &'a Scope<'a>,
    seed: u64,
}

impl Reader<'_> {
    fn data(&self, setting: &Setting, element: &Element) -> Result<Data, Finding> {
        Data::of(&setting.value, element, self.scope, self.seed, &|name| self.spec.locate(setting, name))
    }

    fn argument(&self, setting: &Setting) -> Result<Argument, Finding> {
        let element = self.parameter.element.clone().ok_or_else(|| {
            mismatch("cltui cannot supply this type".to_owned())
                .help("It supplies scalars, vectors and, with clang installed, structs; and buffers of those.")
        })?;
        let value = match (self.parameter.space, &setting.value) {
            (Space::Private, Expr::Call(name, _)) if !matches!(name.as_str(), "min" | "max") => {
                return Err(mismatch(format!("it takes a value, but `{}` is a buffer", setting.value)));
            }
            (Space::Private, value) => {
                let numbers = data::one_element(self.scope.numbers(value).map_err(Finding::bad_input)?, &element)?;
                let mut bytes = vec![0; element.size];
                for (number, lane) in numbers.into_iter().zip(&element.lanes) {
                    number.write(lane.scalar, &mut bytes[lane.offset..]);
                }
                Value::Bytes(bytes)
            }
            (Space::Local, Expr::Call(name, arguments)) if name == "local" && arguments.len() == 1 => {
                Value::Local(self.scope.whole(&arguments[0]).map_err(Finding::bad_input)?)
            }
            (Space::Local, _) => {
                return Err(mismatch("local memory has a size, and no contents".to_owned())
                    .help("Write local(n), for n elements."));
            }
            _ => {
                let (data, is_writable) = (self.data(setting, &element)?, self.parameter.is_writable());
                Value::Buffer(Box::new(Buffer { data, is_writable, expected: None, shape: None }))
            }
        };
        let place = setting.place.clone().or_else(|| self.parameter.place.clone());
        let argument = Argument { name: self.parameter.name.clone(), element, value, is_guessed: false, place };
        match argument.bytes() {
            0 => {
                Err(Finding::error(Rule::BufferSize, "OpenCL has no empty buffers")
                    .help("Give it at least one element."))
            }
            _ => Ok(argument),
        }
    }

    fn expect(&self, argument: &mut Argument, setting: &Setting) -> Result<(), Finding> {
        let Value::Buffer(buffer) = &mut argument.value else {
            return Err(mismatch("only a global or constant buffer has a result to expect".to_owned()));
        };
        let data = self.data(setting, &argument.element)?;
        if data.count != buffer.data.count {
            return Err(mismatch(format!(
                "[expect] has {}, but the buffer has {}",
                text::counted(data.count, "element"),
                buffer.data.count
            )));
        }
        buffer.expected = Some(Expectation { data, tolerance: self.spec.tolerance, place: setting.place.clone() });
        Ok(())
    }
}

#[cfg(test)]
mod tests;
