//! What the layer can be told to do.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{AmdBoard, Emulation, PlantedFault, Sensors};

/// The environment variable that holds a JSON list of quirks, such as `["Gpu", {"Slow": 2}]`.
pub const VARIABLE: &str = "FAULTY_DRIVER";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Quirk {
    /// Reports success for work that it does not do.
    Drop(Work, When),
    /// Runs only the first half of a launch's work-groups.
    HalfTheGroups(When),
    /// Flips a bit in data on its way to the host.
    FlipBit(When),
    /// Before a launch, flips bit 3 of byte 1000 in the latest buffer of 1 MiB or more, like a weak cell.
    Decay(When),
    /// Wrong bits in one lane of one unit: in PTX, and with `NumberedUnits` in OpenCL C too.
    Planted(Vec<PlantedFault>),
    /// Kernels can ask which of so many units runs them.
    NumberedUnits(u32),
    /// Makes launches take this many times as long, by both clocks.
    Slow(f64),

    ZeroTimes,
    BackwardTimes,
    /// Multiplies event times.
    ScaledTimes(f64),

    /// Ends a buffer's map for reading at once, without waiting for the kernels queued before it.
    EarlyMaps,

    Crash(Call, When),
    Hang(Call, When),
    /// When the kernel with this name is launched.
    CrashIn(String),
    HangIn(String),
    /// A program with this text in it does not build.
    Refuse(String),
    /// Returns this OpenCL error code.
    Fail(Call, When, i32),
    /// From this launch on, every command, wait and release of the process fails.
    LoseDevice(When),

    NoDevices,
    ClockMhz(u32),
    ComputeUnits(u32),
    NoCache,
    /// Reports and enforces a largest work-group.
    MaxGroup(usize),
    /// The same for every kernel, while the device says that it allows more.
    KernelMaxGroup(usize),
    /// A launch of fewer groups takes as long as if it had this many.
    GroupsAtOnce(usize),
    /// Refuses queues whose events carry times.
    NoProfiling,
    /// Programs that name a 64-bit integer do not build. Only `Embedded` makes the device say so.
    NoInt64,
    /// Reports the embedded profile.
    Embedded,
    /// What the device says of single and half precision. It does not change how it rounds.
    SaysRounding(Rounding),
    /// Kernels round toward zero, whatever the device says.
    RoundsTowardZero,
    /// The device's version, such as `OpenCL 1.1`.
    Version(String),
    /// Reports and enforces a largest buffer.
    MaxAllocation(u64),
    /// Reports this much global memory.
    Memory(u64),
    /// Leaves an extension out of the device's list.
    Without(String),
    NoImages,
    /// Calls the device a GPU.
    Gpu,
    /// Says that the device has memory of its own.
    Discrete,
    /// AMD's vendor strings and identifier. Accepts `CL_MEM_USE_PERSISTENT_MEM_AMD`, except
    /// together with a host pointer flag.
    Amd,
    /// Offers `cl_amd_device_attribute_query`.
    AmdBoard(AmdBoard),
    /// Offers `cl_intel_device_attribute_query`, with this `CL_DEVICE_IP_VERSION_INTEL`.
    IntelIpVersion(u32),
    /// NVIDIA's vendor identifier, compute capability 9.0, and for each device a UUID and a PCI
    /// address that the mock NVML knows. Kernels with PTX do not build.
    Nvidia,
    /// Compute capability 8.9, with `mma.cl` in place of the kernel that uses `mma.sync`.
    MatrixUnits,
    /// Has AMD's and Intel's matrix functions. `Name` or `IntelMatrixUnits` says which to call.
    MatrixFunctions(Emulation),
    /// Intel's extensions for its matrix units, with this least size of sub-group.
    IntelMatrixUnits(usize),
    /// Has AMD's and Arm's functions for dot products of bytes, and offers Arm's extension.
    DotFunctions,
    /// Takes the place of the capability that `Nvidia` or `MatrixUnits` gives.
    ComputeCapability(u32, u32),
    /// The name of every device, to OpenCL and to the mock NVML.
    Name(String),
    /// What the mock NVML says of every card. Without it, each is a healthy H100.
    Sensors(Box<Sensors>),
    /// What it says instead of one card. Card N is device N of its platform.
    SensorsOfCard(usize, Box<Sensors>),
    /// How many cards the mock NVML lists. Without it, one for each of PoCL's devices.
    NvmlCards(usize),
    /// The stand-in for CUDA's driver lists the devices. They need a compute capability.
    Cuda,
    /// It gives them other UUIDs and addresses, as if they were cards that OpenCL does not list.
    OnlyCuda,
    /// The stand-in for cuBLASLt spoils the first element of each product.
    WrongCublas,
    /// No card reaches another's memory directly.
    NoPeerAccess,
    /// CUDA does not start, as on a host with NVSwitches and without Fabric Manager.
    FabricNotReady,
    /// How long the copy engine takes between any two cards.
    PeerMilliseconds(u64),
    /// How long it takes instead between these two, the lower first.
    PairMilliseconds([usize; 2], u64),
    /// Offers `cl_ext_atomic_counters_32`, with `counter32_t` as a global atomic.
    AtomicCounters,
    /// Offers `cl_nv_create_buffer`, whose buffers in host memory are `ALLOC_HOST_PTR` ones.
    NvBuffers,
    /// Refuses `CL_MEM_USE_PERSISTENT_MEM_AMD`, as most drivers do.
    RefusePersistent,
    /// Accepts that flag, but maps such memory as slowly as a copy would, as ROCm does.
    IgnorePersistent,

    /// NULs, invalid UTF-8, escape codes and markup in names and build logs.
    HostileText,
    /// Writes to standard output in most calls.
    Chatter,

    /// Keeps faults away from gpugauge's trace of launches and from the kernel that calibrates
    /// its timer. Their checks come first, and would hide the lack of a benchmark's own.
    SpareHarness,
    /// Confines all other quirks to the platform whose true name has this part.
    OnlyPlatform(String),
    /// Confines faults in contexts to the device with this index in its platform.
    OnlyDevice(usize),
    /// Appends a line to this file for each case, build, allocation, command and fault:
    /// the process identifier, then words such as `buffer flags=0x44 size=1024`.
    Log(PathBuf),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Work {
    Launches,
    /// Writes, and what the host stores in a map.
    Uploads,
    /// Reads, and what a map should show to the host.
    Downloads,
    /// Fills and copies within the device.
    Fills,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rounding {
    Nothing,
    TowardZero,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Call {
    Enumerate,
    Context,
    Build,
    Allocate,
    Launch,
    Transfer,
    Wait,
    /// Of a buffer or an image.
    Release,
}

/// Which of its chances a fault takes. Chances count from 1, and anew with each case: that is,
/// whenever a buffer is made while no other exists.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum When {
    Always,
    /// All but the first so many.
    After(u64),
    /// For a transfer: once its memory has had one in that direction. For anything else: once
    /// the host has written to the device after a launch, as it does to poison an output.
    AfterWarmUp,
    /// One in so many.
    Every(u64),
    /// The first chance in any process. It creates this file to tell the others.
    Once(PathBuf),
}
