//! Plans the kernel that `[expect]` names: it runs first, on copies of the same arguments.

use super::{Argument, Buffer, Launch, Shared, Value, choose_kernel, mismatch, range};
use crate::finding::Finding;
use crate::launch::expect::Expected;
use crate::launch::expr::Expr;
use crate::launch::scope::Scope;
use crate::launch::spec::{Setting, Spec};
use crate::source::types::{Parameter, Signature, Space};

/// No name under `[args]` can be the same.
fn copy_name(name: &str) -> String {
    format!("the reference's {name}")
}

/// `given`, as the reference's parameter takes it.
fn adapted(given: &Argument, parameter: &Parameter) -> Option<Argument> {
    let is_object = parameter.image_dimensions().is_some() || parameter.is_sampler();
    let element = if is_object { given.element.clone() } else { parameter.element.clone()? };
    let count =
        Some(given.bytes() / element.size as u64).filter(|count| count * element.size as u64 == given.bytes())?;
    let value = match (&given.value, parameter.space) {
        (Value::Buffer(buffer), Space::Global | Space::Constant) if buffer.image.is_some() == is_object => {
            Value::Buffer(Box::new(Buffer {
                is_writable: parameter.is_writable(),
                expected: None,
                shared: Some(Box::new(Shared::of(&copy_name(&given.name), given))),
                data: crate::launch::data::Data { count, ..buffer.data.clone() },
                ..(**buffer).clone()
            }))
        }
        (Value::Null, Space::Global | Space::Constant) => Value::Null,
        (Value::Local(_), Space::Local) => Value::Local(count),
        (Value::Sampler(_), _) if parameter.is_sampler() => given.value.clone(),
        (Value::Bytes(_), Space::Private) if !is_object && element.lanes == given.element.lanes => given.value.clone(),
        _ => return None,
    };
    Some(Argument { name: parameter.name.clone(), element, value, ..given.clone() })
}

/// Takes the range of `like` unless `reference` gives its own. The buffers of `results` that it writes come to expect what it leaves.
pub(super) fn plan(
    spec: &Spec,
    reference: &Spec,
    kernels: &[Signature],
    like: &Launch,
    results: &mut [Argument],
    scope: &Scope,
) -> Result<Launch, Finding> {
    let (kernel, place) =
        (choose_kernel(reference, kernels)?, reference.kernel.as_ref().and_then(|name| name.place.clone()));
    let sizes = |sizes: &[u64]| Setting::unplaced(Expr::List(sizes.iter().copied().map(Expr::int).collect()));
    let global = reference.global.clone().unwrap_or_else(|| sizes(&like.global));
    let local =
        reference.local.clone().unwrap_or_else(|| sizes(if reference.global.is_some() { &[] } else { &like.local }));
    let common = Spec {
        offset: spec.offset.clone().filter(|_| reference.global.is_none()),
        timeout: spec.timeout.clone(),
        ..Spec::default()
    };
    let mut launch = Launch {
        kernel: kernel.name.clone(),
        kernel_place: kernel.place.clone(),
        ..range(&common, &global, &local, scope)?
    };
    let mut is_compared = false;
    for (position, parameter) in kernel.parameters.iter().enumerate() {
        let by_place = (results.len() == kernel.parameters.len()).then_some(position);
        let at = results.iter().position(|own| own.name == parameter.name).or(by_place);
        let given = at.map(|at| &results[at]).or_else(|| like.arguments.iter().find(|own| own.name == parameter.name));
        let argument = given.and_then(|given| adapted(given, parameter)).ok_or_else(|| {
            mismatch(format!(
                "the launch has no argument for the reference's `{}` ({})",
                parameter.name,
                parameter.declared_type()
            ))
            .at(place.clone())
            .help("The reference takes the arguments of the same names, or else of the same positions.")
        })?;
        launch.arguments.push(argument);
        let Some(result) = at.map(|at| &mut results[at]).filter(|_| parameter.is_writable()) else { continue };
        let values = Expected::Reference(copy_name(&result.name));
        if let Some(buffer) = result.buffer_mut() {
            buffer.expected = buffer.expected.take().or(buffer.expecting(values, spec.tolerance, place.clone()));
            is_compared = true;
        }
    }
    match is_compared {
        true => Ok(launch),
        false => {
            Err(mismatch(format!("the reference `{}` writes no buffer, so there is nothing to compare", kernel.name))
                .at(place))
        }
    }
}
