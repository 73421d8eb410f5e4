//! Machines that a test cannot make for real.

use super::*;
use crate::device::Properties;
use crate::device::value::Value;
use crate::platform::host::{Adapter, Host, Node};

fn advice(host: Host, library: &str, platform: &str, loader: Result<String, String>) -> String {
    let properties = Properties([("CL_PLATFORM_NAME".to_owned(), Value::Text(platform.to_owned()))].into());
    let answer = Ok(vec![Platform { properties, devices: Vec::new() }]);
    let driver = Examined {
        icd: Some("/etc/OpenCL/vendors/a.icd".into()),
        library: library.to_owned(),
        load_error: None,
        answer,
        samples: Vec::new(),
    };
    let (front_end, vendors_folder, hidden, unloadable) = (Ok(String::new()), PathBuf::new(), Vec::new(), Vec::new());
    Checkup::of(&Observed { host, loader, front_end, vendors_folder, hidden, drivers: vec![driver], unloadable }).text()
}

fn with_radeon(module: Option<&str>) -> Host {
    let adapter =
        Adapter { pci_vendor: "0x1002".to_owned(), pci_device: "0x7550".to_owned(), module: module.map(str::to_owned) };
    Host { family: "ubuntu debian".to_owned(), kernel: "5.4.0".to_owned(), adapters: vec![adapter], ..Host::default() }
}

#[test]
fn a_closed_device_file_gets_its_group() {
    let nodes = vec![Node { path: "/dev/kfd".into(), group: "render".to_owned(), is_usable: false }];
    let text = advice(Host { nodes, ..with_radeon(Some("amdgpu")) }, "libamdocl64.so", "AMD", Ok(String::new()));
    assert!(
        text.contains("You may not use /dev/kfd") && text.contains("$ sudo usermod -aG render \"$USER\""),
        "{text}"
    );
}

#[test]
fn a_gpu_without_a_module_points_at_the_kernel() {
    let text = advice(with_radeon(None), "libamdocl64.so", "AMD", Ok(String::new()));
    assert!(text.contains("Linux 5.4.0 may be older than this GPU"), "{text}");
}

#[test]
fn rusticl_is_told_the_driver_of_the_gpu_that_is_there() {
    let text = advice(with_radeon(Some("amdgpu")), "libRusticlOpenCL.so.1", "rusticl", Ok(String::new()));
    assert!(text.contains("$ export RUSTICL_ENABLE=radeonsi"), "{text}");
}

#[test]
fn a_missing_loader_is_installed_in_each_distributions_way() {
    for (family, command) in [
        ("debian ", "apt install ocl-icd-libopencl1"),
        ("rocky rhel", "dnf install ocl-icd"),
        ("arch ", "pacman -S ocl-icd"),
    ] {
        let text = advice(
            Host { family: family.to_owned(), ..Host::default() },
            "libpocl.so",
            "",
            Err("not found".to_owned()),
        );
        assert!(text.contains(&format!("$ sudo {command}\n")), "{text}");
    }
}
