//! Reads the limits and features that the rules need from the text of the common `clinfo`.

use super::value::Value;
use super::{Device, DeviceId, Platform};

enum Form {
    Text,
    Number,
    Flag,
    Extents,
    Words,
    /// A name at the start of each line.
    Lines,
    Type,
}

const LABELS: [(&str, &str, Form); 22] = [
    ("Device Vendor", "CL_DEVICE_VENDOR", Form::Text),
    ("Device Version", "CL_DEVICE_VERSION", Form::Text),
    ("Driver Version", "CL_DRIVER_VERSION", Form::Text),
    ("Device OpenCL C Version", "CL_DEVICE_OPENCL_C_VERSION", Form::Text),
    ("Device OpenCL C all versions", "CL_DEVICE_OPENCL_C_ALL_VERSIONS", Form::Lines),
    ("Device OpenCL C features", "CL_DEVICE_OPENCL_C_FEATURES", Form::Lines),
    ("Device Type", "CL_DEVICE_TYPE", Form::Type),
    ("Device Profile", "CL_DEVICE_PROFILE", Form::Text),
    ("Max compute units", "CL_DEVICE_MAX_COMPUTE_UNITS", Form::Number),
    ("Max clock frequency", "CL_DEVICE_MAX_CLOCK_FREQUENCY", Form::Number),
    ("Max work item sizes", "CL_DEVICE_MAX_WORK_ITEM_SIZES", Form::Extents),
    ("Max work group size", "CL_DEVICE_MAX_WORK_GROUP_SIZE", Form::Number),
    ("Non-uniform work-groups", "CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT", Form::Flag),
    ("Address bits", "CL_DEVICE_ADDRESS_BITS", Form::Number),
    ("Global memory size", "CL_DEVICE_GLOBAL_MEM_SIZE", Form::Number),
    ("Max memory allocation", "CL_DEVICE_MAX_MEM_ALLOC_SIZE", Form::Number),
    ("Image support", "CL_DEVICE_IMAGE_SUPPORT", Form::Flag),
    ("Local memory size", "CL_DEVICE_LOCAL_MEM_SIZE", Form::Number),
    ("Max number of constant args", "CL_DEVICE_MAX_CONSTANT_ARGS", Form::Number),
    ("Max constant buffer size", "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE", Form::Number),
    ("Max size of kernel argument", "CL_DEVICE_MAX_PARAMETER_SIZE", Form::Number),
    ("Device Extensions", "CL_DEVICE_EXTENSIONS", Form::Words),
];

/// "OpenCL C 0x402000 (1.2.0)" becomes "OpenCL C 1.2.0".
fn versioned_name(line: &str) -> Option<String> {
    let (name, rest) = line.split_once(" 0x")?;
    Some(format!("{name} {}", rest.split(['(', ')']).nth(1)?))
}

fn value(form: &Form, text: &str, following: &[String]) -> Option<Value> {
    Some(match form {
        _ if text.starts_with('<') => return None,
        Form::Text => Value::Text(text.to_owned()),
        Form::Number => Value::Number(text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?),
        Form::Flag => Value::Flag(["No", "Yes"].iter().position(|word| *word == text)? == 1),
        Form::Extents => Value::Numbers(text.split('x').map(|size| size.parse().ok()).collect::<Option<_>>()?),
        Form::Words if text.starts_with("with ") => return None,
        Form::Words => Value::Names(text.split_whitespace().map(str::to_owned).collect()),
        Form::Lines => {
            let continued = following
                .iter()
                .map(String::as_str)
                .take_while(|line| line.starts_with("OpenCL C 0x") || line.starts_with("__opencl_c_"));
            Value::Names(std::iter::once(text).chain(continued).filter_map(versioned_name).collect())
        }
        Form::Type => {
            Value::Names(text.split(", ").map(|kind| format!("CL_DEVICE_TYPE_{}", kind.to_uppercase())).collect())
        }
    })
}

/// What a dump lacks is left out.
pub fn parse(dump: &str) -> Vec<Platform> {
    let lines: Vec<String> = dump.lines().map(crate::text::single_spaced).collect();
    let (mut platforms, mut platform_name): (Vec<Platform>, _) = (Vec::new(), "");
    // What follows this heading repeats the devices' names.
    for (at, line) in lines.iter().enumerate().take_while(|(_, line)| *line != "NULL platform behavior") {
        let after = |label: &str| {
            line.strip_prefix(label).filter(|rest| rest.is_empty() || rest.starts_with(' ')).map(str::trim)
        };
        platform_name = after("Platform Name").unwrap_or(platform_name);
        if after("Number of devices").is_some() || after("Device Name").is_some() && platforms.is_empty() {
            platforms.push(Platform::default());
        }
        let driver = platforms.len().saturating_sub(1);
        let Some(platform) = platforms.last_mut() else { continue };
        platform
            .properties
            .0
            .entry("CL_PLATFORM_NAME".to_owned())
            .or_insert_with(|| Value::Text(platform_name.to_owned()));
        if let Some(name) = after("Device Name") {
            let mut device = Device {
                id: DeviceId { driver, index: platform.devices.len() },
                platform: platform.name().to_owned(),
                ..Device::default()
            };
            device.properties.0.insert("CL_DEVICE_NAME".to_owned(), Value::Text(name.to_owned()));
            platform.devices.push(device);
        }
        let found =
            LABELS.iter().find_map(|(label, name, form)| Some((name, value(form, after(label)?, &lines[at + 1..])?)));
        if let Some((device, (name, value))) = platform.devices.last_mut().zip(found) {
            // A longer label that starts alike, such as "Device Vendor ID", always comes later.
            device.properties.0.entry((*name).to_owned()).or_insert(value);
        }
    }
    platforms
}
