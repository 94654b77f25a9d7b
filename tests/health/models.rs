//! A real record of `check`, edited to be that of other models, each sick or in an everyday set-up.

use serde_json::{Value, json};

use crate::layer::Run;
use crate::records::{Stored, check, folder_with, gpugauge_in, link, merge};
use crate::verdict::{assert_entry, entry, verdicts};

pub fn h100() -> Stored {
    let record = include_str!("../fixtures/record-v1-check-h100.json");
    let mut record = Stored(serde_json::from_str(record).unwrap());
    record.0["devices"].as_array_mut().unwrap().truncate(1);
    (record.0["inventory"], record.0["health"]) = (json!({}), json!([]));
    record.0["expectations"] = json!([]);
    record
        .results()
        .retain(|result| result["status"] == "passed");
    record.each("", |result| result["details"]["samples"] = json!([]))
}

/// It keeps the H100's clocks, and its shares of each limit.
pub fn model(name: &str, capability: [u32; 2], units: u32, gib: u64) -> Stored {
    let memory = (gib << 30) / 100 * 97;
    h100()
        .device(json!({ "name": name, "compute_capability": capability, "compute_units": units, "memory": memory }))
        .hardware(json!({ "free_memory": memory }))
}

fn rtx_4090() -> Stored {
    model("NVIDIA GeForce RTX 4090", [8, 9], 128, 24).hardware(json!({ "ecc_enabled": false }))
}

pub fn a100() -> Stored {
    model("NVIDIA A100-SXM4-80GB", [8, 0], 108, 80)
}

fn radeon(chip: &str, board: &str, units: u32, gib: u64) -> Stored {
    h100().only(&["memory", "compute"]).device(json!({
        "name": chip, "board_name": board, "vendor_id": 0x1002, "compute_capability": null, "cuda": null,
        "compute_units": units, "simds_per_unit": 4, "memory": gib << 30, "hardware": { "free_memory": null },
    }))
}

fn at_percent(card: Stored, prefix: &str, percent: f64) -> Stored {
    card.each(prefix, |result| {
        result["value"] = json!(result["limit"]["value"].as_f64().unwrap() * percent / 100.0)
    })
}

/// These cases at this clock, with their figures as much lower.
fn at_clock(card: Stored, prefix: &str, mhz: u32, throttles: &[&str]) -> Stored {
    let card = card.each(prefix, |result| {
        let was = result["telemetry"]["core_mhz"].as_f64().unwrap();
        result["value"] = json!(result["value"].as_f64().unwrap() * f64::from(mhz) / was);
        result["telemetry"]["throttled"] = json!({});
    });
    let seen = json!({ "core_mhz": mhz, "lowest_core_mhz": mhz, "peak_core_mhz": mhz, "throttles": throttles });
    card.seen(prefix, seen)
}

fn at_power_limit(card: Stored, mhz: u32) -> Stored {
    at_clock(
        at_clock(card, "compute", mhz, &["power"]),
        "soak",
        mhz,
        &["power"],
    )
}

#[test]
fn one_slow_part_of_any_model_is_a_finding() {
    let rx_7900 = || radeon("gfx1100", "Radeon RX 7900 XTX", 48, 24);
    for card in [rtx_4090(), a100(), rx_7900()] {
        card.is("healthy", "normal: memory 8");
        at_percent(card.clone(), "memory", 55.0).is("degraded slow-memory", "at least 75%");
        at_percent(card.clone(), "compute/fp32", 19.0).is("degraded slow-compute", "compute/fp32");
        at_percent(card, "compute/tensor", 9.0).is("degraded slow-compute", "compute/tensor");
    }
    at_percent(a100(), "compute/fp64", 58.0).is("degraded slow-compute", "at least 80%");
    // A compiler that pairs no instructions, and matrix units whose best instruction is not used.
    at_percent(rx_7900(), "compute/fp32", 45.0).is("healthy", "");
    at_percent(
        model("NVIDIA B200", [10, 0], 148, 180),
        "compute/tensor",
        25.0,
    )
    .is("healthy", "");
    let instinct = radeon("gfx942", "AMD Instinct MI300X", 304, 192);
    at_percent(instinct.clone(), "memory", 61.0).is("healthy", "");
    at_percent(instinct, "memory", 45.0).is("degraded slow-memory", "at least 50%");
}

#[test]
fn ecc_takes_its_share_of_a_gddr_bus_alone() {
    let l40s = model("NVIDIA L40S", [8, 9], 142, 48).only(&["memory", "compute"]);
    let l40s = at_percent(l40s, "memory", 70.0).hardware(json!({ "memory_bus_bits": 384 }));
    l40s.is("healthy", "");
    l40s.hardware(json!({ "ecc_enabled": false }))
        .is("degraded slow-memory", "ECC is switched off");
    at_percent(a100(), "memory", 70.0).is("degraded slow-memory", "");
}

#[test]
fn the_chip_is_judged_at_its_clock_and_the_clock_by_itself() {
    let watts = |limit| json!({ "power_limit_watts": limit, "default_power_limit_watts": limit });
    let l4 = at_power_limit(model("NVIDIA L4", [8, 9], 58, 24).hardware(watts(72)), 900);
    l4.is("healthy", "");
    l4.scaled("compute/fp32", 0.6)
        .is("degraded slow-compute", "36% at that clock");
    at_power_limit(rtx_4090(), 900).is("degraded power-limit", "900 of 1,980 MHz");

    let laptop = model("NVIDIA RTX 2000 Ada Generation Laptop GPU", [8, 9], 24, 8);
    let laptop =
        laptop.hardware(json!({ "power_limit_watts": 35.0, "default_power_limit_watts": 45.0 }));
    at_power_limit(laptop.clone(), 900).is("healthy", "");
    for blamed in [&["power"][..], &["setting"], &[]] {
        let pinned = at_clock(laptop.clone(), "", 210, blamed).seen("", json!({ "watts": 588.0 }));
        pinned
            .only(&["memory", "compute"])
            .is("degraded core-clock", "210 of 1,980 MHz");
    }
}

#[test]
fn a_card_with_less_than_its_name_says_is_found() {
    h100()
        .device(json!({ "compute_units": 114 }))
        .is("degraded identity", "114 of 132 compute units");
    h100()
        .device(json!({ "memory": 64_u64 << 30 }))
        .is("degraded identity", "64.0 of 80 GiB");
    model("NVIDIA GeForce RTX 4090", [8, 6], 28, 12)
        .is("degraded identity", "28 of 128 compute units and");
    radeon("gfx1100", "Radeon RX 7900 XTX", 42, 20).is("degraded identity", "84 of 96");
    for sound in [
        model("NVIDIA GeForce RTX 4090 Laptop GPU", [8, 9], 76, 16),
        model("NVIDIA GeForce RTX 4090 D", [8, 9], 114, 24),
        model("NVIDIA A100-SXM4-80GB MIG 7g.80gb", [8, 0], 98, 80),
        model("NVIDIA A100-SXM4-80GB", [8, 0], 98, 80).hardware(json!({ "is_mig_slice": true })),
        model("NVIDIA A10", [8, 6], 72, 4).hardware(json!({ "is_vgpu": true })),
        model("NVIDIA A10", [8, 6], 72, 24).device(json!({ "memory": 21_u64 << 30 })),
        model("NVIDIA Z1000", [9, 0], 1, 1),
        model("NVIDIA GB10", [12, 1], 48, 120),
        radeon("gfx942", "AMD Instinct MI300X", 38, 192),
    ] {
        sound.is("healthy", "");
    }
}

#[test]
fn worn_memory_is_found_and_a_few_errors_are_not() {
    let corrected =
        |count: u64| h100().seen("soak", json!({ "ecc_errors": { "corrected": count } }));
    corrected(200_000).is("degraded memory-wear", "memory errors a second");
    corrected(40).is("healthy", "corrected 40 memory errors");
    for (facts, verdict, part) in [
        (
            json!({ "spare_rows": { "none": 1 } }),
            "degraded memory-wear",
            "1 bank",
        ),
        (
            json!({ "retired_pages": { "count": 63 } }),
            "degraded memory-wear",
            "63 pages",
        ),
        (
            json!({ "remapped_rows": { "uncorrectable": 512 } }),
            "degraded memory-wear",
            "512 rows",
        ),
        (json!({ "retired_pages": { "count": 62 } }), "healthy", ""),
        (
            json!({ "spare_rows": { "low": 1 }, "remapped_rows": { "correctable": 7 } }),
            "healthy",
            "",
        ),
        (
            json!({ "ecc_enabled": false }),
            "healthy",
            "ECC is switched off",
        ),
    ] {
        h100().hardware(facts).is(verdict, part);
    }
}

#[test]
fn each_fault_that_the_card_knows_has_its_own_remedy() {
    for (facts, verdict, remedy) in [
        (
            json!({ "recovery_action": "reset" }),
            "faulty reset-needed",
            "reset it",
        ),
        (
            json!({ "recovery_action": "drain_and_reset" }),
            "faulty reset-needed",
            "reset it",
        ),
        (
            json!({ "recovery_action": "reboot" }),
            "faulty reset-needed",
            "log, and restart the machine",
        ),
        (
            json!({ "recovery_action": "drain_peers" }),
            "degraded nvlink",
            "work that spans cards",
        ),
        (
            json!({ "has_unrepairable_memory": true }),
            "faulty remapped-rows",
            "return it",
        ),
        (
            json!({ "is_past_sram_threshold": true }),
            "faulty ecc",
            "return it",
        ),
        (
            json!({ "remapped_rows": { "failed": true } }),
            "faulty remapped-rows",
            "return it",
        ),
        (
            json!({ "fabric": "failed" }),
            "degraded fabric",
            "nvidia-fabricmanager",
        ),
        (
            json!({ "fabric": "not_started" }),
            "healthy",
            "one card does not need",
        ),
    ] {
        h100().hardware(facts).is(verdict, remedy);
    }
    let after = |xid: u32| h100().seen("soak", json!({ "xids": [xid] }));
    let needs_nothing = json!({ "recovery_action": "none" });
    after(149).is("faulty xid", "Xid 149");
    after(150)
        .hardware(needs_nothing.clone())
        .is("faulty xid", "reset the card");
    after(151).is("faulty xid", "Restart the virtual machine");
    after(154).is("faulty reset-needed", "Xid 154");
    for xid in [31, 145, 147, 148, 149, 154] {
        after(xid)
            .hardware(needs_nothing.clone())
            .is("healthy", "no fault of the card");
    }
}

#[test]
fn a_faster_link_may_replay_more() {
    let replays = |count: u32| h100().seen("transfer/upload", json!({ "pcie_replays": count }));
    replays(31).is("healthy", "");
    replays(32).is("degraded link-errors", "31 a minute");
    let older = replays(17)
        .named("NVIDIA Z1000")
        .hardware(json!({ "max_link": link(4, 16), "system_link": link(4, 16) }));
    older
        .seen("", json!({ "link": link(4, 16) }))
        .is("degraded link-errors", "16 a minute");
}

#[test]
fn an_idle_neighbour_is_only_noted() {
    let open = rtx_4090().seen("", json!({ "other_processes": 2 }));
    open.is("healthy", "2 other programs had the card open");
    let slow = at_percent(open.clone(), "memory", 55.0);
    slow.is("degraded shared", "2 other programs used the card");
    slow.seen("", json!({ "active_processes": 0 }))
        .is("degraded slow-memory", "");
    open.clone()
        .seen("soak", json!({ "active_processes": 1 }))
        .is("degraded shared", "1 other program");
    open.hardware(json!({ "busy_percent": 90 }))
        .is("degraded shared", "");
}

#[test]
fn a_brief_heat_flag_on_a_cool_card_is_nothing() {
    let flagged = |celsius: f64, readings: u32| {
        let heat = json!({ "heat": { "readings": readings, "core_mhz": 1750 } });
        let seen = json!({ "celsius": celsius, "throttles": ["power", "heat"], "throttled": heat });
        model("NVIDIA A10", [8, 6], 72, 24).seen("soak", seen)
    };
    flagged(58.0, 3).is("healthy", "");
    flagged(87.0, 3).is("degraded heat", "87 °C");
    flagged(58.0, 80).is("degraded heat", "");
}

#[test]
fn a_card_that_its_mode_keeps_from_us_is_untested() {
    let refused = |facts| {
        h100()
            .ended("", "failed", "CL_INVALID_DEVICE")
            .hardware(facts)
    };
    for (facts, verdict, part) in [
        (
            json!({ "compute_mode": "exclusive", "process_ids": [4321] }),
            "unknown untested",
            "process 4321 holds it",
        ),
        (
            json!({ "compute_mode": "prohibited" }),
            "unknown untested",
            "nvidia-smi -c",
        ),
        (
            json!({ "compute_mode": "exclusive" }),
            "faulty driver-fault",
            "",
        ),
    ] {
        let run = check(&refused(facts).0, "");
        assert_entry(entry(&run, Some(0)), verdict, part);
        assert_eq!(run.exit, Some(1));
    }
}

#[test]
fn a_vgpu_and_confidential_computing_get_no_verdict_that_the_mode_explains() {
    let vgpu = a100().hardware(json!({ "is_vgpu": true }));
    vgpu.is("healthy", "");
    let run = vgpu.scaled("", 0.1).is("unknown", "takes turns");
    assert!(!run.record["health"].to_string().contains("replace"));

    let encrypted = h100().scaled("transfer", 0.08);
    encrypted.is("degraded slow-link", "");
    let encrypted = encrypted.hardware(json!({ "is_confidential": true }));
    encrypted.is("healthy", "Confidential computing");
    at_percent(encrypted, "memory", 55.0).is("degraded slow-memory", "");
}

#[test]
fn a_workstation_s_max_q_is_no_laptop() {
    let name = "NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition";
    let narrow = model(name, [12, 0], 188, 96).seen("", json!({ "link": link(5, 4) }));
    narrow.is("degraded link", "PCIe 5 x4");
}

fn with_file(record: &Value, file: &str) -> Run {
    let folder = folder_with(record);
    std::fs::write(folder.path().join("site.toml"), file).unwrap();
    Run::of(&mut gpugauge_in(
        folder.path(),
        "check run.json --expect site.toml",
    ))
}

#[test]
fn a_site_s_settings_are_no_finding_and_hide_none() {
    let site =
        "format_version = 1\n[site]\npower_limit_watts = 450\nlink = { generation = 4, lanes = 4 }";
    let set_up = |watts: f64, lanes| {
        let card = at_power_limit(h100(), 1250).hardware(json!({ "power_limit_watts": watts }));
        card.scaled("transfer", 0.125)
            .seen("", json!({ "link": link(4, lanes) }))
    };
    set_up(450.0, 4).is("degraded power-limit link", "[site]");
    let run = with_file(&set_up(450.0, 4).0, site);
    assert_eq!(
        (verdicts(&run), run.exit),
        (vec!["healthy".to_owned()], Some(0))
    );
    assert!(
        run.results()
            .iter()
            .all(|result| result["warnings"] == json!([]))
    );
    assert_eq!(
        check(&run.record, "").record["health"],
        run.record["health"]
    );

    let slow_memory = at_percent(set_up(450.0, 4), "memory", 55.0);
    slow_memory.is("degraded power-limit link slow-memory", "");
    for (card, verdict, part) in [
        (slow_memory, "degraded slow-memory", ""),
        (set_up(350.0, 4), "degraded power-limit", "350 of 450 W"),
        (set_up(450.0, 2), "degraded link", "should reach PCIe 4 x4"),
    ] {
        assert_entry(entry(&with_file(&card.0, site), Some(0)), verdict, part);
    }
}

#[test]
fn a_site_s_mistakes_are_named() {
    for (line, said) in [
        ("power_limit = 450", "power_limit_watts"),
        ("power_limit_watts = 0", "above zero"),
        ("power_limit_watts = nan", "above zero"),
        ("link = { generation = 9, lanes = 4 }", "from 1 to 6"),
        ("link = { generation = 4, lanes = 3 }", "1, 2, 4, 8 or 16"),
        ("link = { generation = 4 }", "lanes"),
    ] {
        let folder = folder_with(&h100().0);
        std::fs::write(folder.path().join("site.toml"), format!("[site]\n{line}")).unwrap();
        let output = gpugauge_in(folder.path(), "check run.json --expect site.toml")
            .output()
            .unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(2) && message.contains(said),
            "{line}: {message}"
        );
    }
}

#[test]
fn a_healthy_check_meets_the_example_s_expectations() {
    let run = with_file(&h100().0, include_str!("../../examples/accept-h100.toml"));
    assert_eq!(run.exit, Some(0), "{}", run.record["expectations"]);
    assert_eq!(run.record["expectations"].as_array().unwrap().len(), 5);
}

#[test]
fn an_old_record_s_warnings_gain_codes_and_a_newer_one_s_stay_readable() {
    let codes = |fields: Value| {
        let record = h100().each("memory/read", |result| merge(result, fields.clone()));
        check(&record.0, "").results()[0]["warning_codes"].clone()
    };
    let texts = json!([
        "heat lowered the clock; check the fans",
        "the samples are noisy",
        "why"
    ]);
    assert_eq!(
        codes(json!({ "warnings": texts })),
        json!(["heat", "noisy", "other"])
    );
    let newer = json!({ "warnings": ["heat lowered the clock"], "warning_codes": ["frost"] });
    assert_eq!(codes(newer), json!(["other"]));
}

#[test]
fn a_heaviest_load_that_is_absent_gets_a_note_and_one_that_broke_withholds_healthy() {
    let soaked = |code: &str| {
        let warning = json!({ "warnings": ["the load fell short"], "warning_codes": [code] });
        h100().each("soak", |result| merge(result, warning.clone()))
    };
    soaked("partial-load").is("healthy", "In this test, the load fell short.");
    soaked("broken-load").is("unknown", "In this test, the load fell short.");
}

#[test]
fn matrix_units_that_are_wrong_only_at_times_are_faulty_on_any_model() {
    for card in [rtx_4090(), a100()] {
        let wrong_once = card.ended("compute/tensor", "wrong", "3 checksums differ");
        wrong_once.is("faulty wrong-result", "compute/tensor was wrong");
    }
}
