"""The record of where a result was measured. It names neither the user nor the host."""

import os
import platform
import re
from pathlib import Path

from ..workspace.processes import ask
from ..workspace.project import Json
from ..workspace.toolchain import version_of

CPUS = Path("/sys/devices/system/cpu")


def record() -> dict[str, str]:
    """Text for people to read, so a later release can add fields freely."""
    facts = dict(re.findall(r"^\s*([^:\n]+): +(.*)$", ask("lscpu"), re.MULTILINE))
    cpuinfo = _read(Path("/proc/cpuinfo"))
    model = re.search(r"^model name\s*: (.*)$", cpuinfo, re.MULTILINE)
    cpu = model[1] if model else facts.get("Model name")
    clock = Path("/sys/devices/system/clocksource/clocksource0/current_clocksource")
    return {
        "cpu": cpu or ask("sysctl", "-n", "machdep.cpu.brand_string") or "unknown",
        "architecture": platform.machine(),
        "usable_cpus": str(len(usable_cpus())),
        "kernel": f"{platform.system()} {_kernel_version()}",
        "hypervisor": facts.get("Hypervisor vendor") or _hypervisor(cpuinfo),
        "clock_source": _read(clock) or "unknown",
        "idle_driver": _read(CPUS / "cpuidle/current_driver") or "unknown",
        "page_size": f"{os.sysconf('SC_PAGE_SIZE')} bytes",
        "load": f"{os.getloadavg()[0]:.2f}",
        "rust": version_of("rustc") or "not installed",
        "python": platform.python_version(),
    } | {
        f"mitigation.{path.name}": _read(path)
        for path in sorted(CPUS.glob("vulnerabilities/*"))
    }


def describe(machine: dict[str, str]) -> str:
    """One line, for captions."""
    hypervisor = machine.get("hypervisor", "none detected")
    guest = "" if hypervisor == "none detected" else f", virtual machine ({hypervisor})"
    words = f"{cpu_name(machine)}{guest}, {machine.get('kernel', 'unknown kernel')}"
    if machine.get("cpus_used") == "not pinned":
        words += ", without pinning"
    if machine.get("cpu_quota", "none") != "none":
        words += f", under a quota of {machine['cpu_quota']}"
    if was_disturbed(machine):
        words += ", disturbed by other programs"
    return words


def cpu_name(machine: dict[str, str]) -> str:
    return re.sub(r"\((R|TM)\)| Processor| CPU", "", machine.get("cpu", "unknown CPU"))


def was_disturbed(machine: dict[str, str]) -> bool:
    return machine.get("neighbours", "").startswith("busy")


def during(plan: Json) -> dict[str, str]:
    """What only the run itself can tell. It looks for neighbours between its rounds."""
    neighbours = "unknown"
    if (busy_cpus := plan.get("neighbours")) is not None:
        state = "busy" if busy_cpus >= 0.25 else "quiet"
        neighbours = f"{state}: they used {busy_cpus:.2f} CPUs"
    cpus, quota = relation(plan["cpus"]), plan["cpu_quota"]
    return {"cpus_used": cpus, "cpu_quota": quota, "neighbours": neighbours}


def usable_cpus() -> list[int]:
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def relation(cpus: list[int]) -> str:
    """How the CPUs of a run are related, as far as this kernel can see."""
    if len(cpus) < 2:
        return f"{cpus[0]} alone" if cpus else "not pinned"

    def share(fact: str) -> bool:
        first, second = (_read(CPUS / f"cpu{cpu}" / fact) for cpu in cpus)
        return first != "" and first == second

    kinds = {
        "topology/thread_siblings_list": "hyperthreads of one core",
        "cache/index3/shared_cpu_list": "two cores that share a level-3 cache",
        "topology/physical_package_id": "two cores in one package",
    }
    shared = (kind for fact, kind in kinds.items() if share(fact))
    return f"{cpus[0]} and {cpus[1]}, {next(shared, 'not known to share anything')}"


def _hypervisor(cpuinfo: str) -> str:
    """Only x86 has a flag for it. Elsewhere the firmware or the kernel has to say."""
    dmi = ("sys_vendor", "product_name", "product_version")
    tree = ("compatible", "hypervisor/compatible")
    files = [f"class/dmi/id/{it}" for it in dmi] + ["hypervisor/type"]
    files += [f"firmware/devicetree/base/{it}" for it in tree]
    said = " ".join([*(_read(Path("/sys", it)) for it in files), platform.release()])
    signs = {
        "Microsoft": "Hyper-V|microsoft-standard",  # the second is WSL2's kernel
        "KVM": "KVM|OpenStack|KubeVirt",
        "Amazon": r"Amazon EC2 (?!\S*\.metal)",
        "Google": "Google Compute Engine",
        "Apple": "Apple Virtualization",
        "VirtualBox": "VirtualBox",
    } | {it: rf"\b{it}" for it in ("QEMU", "VMware", "Parallels", "Xen")}
    for name, sign in signs.items():
        if re.search(sign, said, re.IGNORECASE):
            return name
    mac_guest = ask("sysctl", "-n", "kern.hv_vmm_present") == "1"
    if mac_guest or " hypervisor" in cpuinfo or "linux,dummy-virt" in said:
        return "unidentified"
    return "none detected"


def _kernel_version() -> str:
    # What follows the number is free text, and can name whoever built the kernel.
    return platform.release().split("-")[0]


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8", "replace").strip()
    except OSError:
        return ""
