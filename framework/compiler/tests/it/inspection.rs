//! Seeing what the compiler does: the schedule, statistics, traces, Tracy, and the search for a guilty pass.

use std::collections::{BTreeMap, HashMap};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;
use std::time::Duration;

use serde_json::Value;

use crate::plugins::{built_libraries, load};
use crate::support::{Finish, Scratch, case, heddle, own_process, run};

fn obfuscator() -> String {
    load(&built_libraries(), "heddle-obfuscate")
}

fn named<'v>(list: &'v Value, name: &str) -> &'v Value {
    list.as_array().unwrap().iter().find(|item| item["name"] == name).unwrap_or_else(|| panic!("no {name} in {list}"))
}

#[test]
fn the_schedule_shows_where_a_plugin_landed_and_why() {
    let list =
        |format: &str| heddle(["passes", "--format", format, &obfuscator(), "--set", "obfuscate.seed=5"]).succeed();
    let schedule = &list("json").parse::<Value>().unwrap()["schedule"];
    let pass = named(schedule, "obfuscate");
    assert_eq!((&pass["stage"], &named(&pass["options"], "seed")["value"]), (&"late".into(), &"5".into()));
    assert!(pass["origin"].as_str().unwrap().ends_with(".so") && pass["reason"].as_str().unwrap().contains("after"));
    assert_eq!(named(schedule, "sroa")["requires"][0], "dominators");
    assert!(list("text").contains("--set obfuscate.seed=5"));
    assert!(list("dot").contains("[label=\"obfuscate\"]"));
}

#[test]
fn statistics_count_runs_and_instructions() {
    let ended =
        heddle(["compile", "-o", "/dev/null", "--time-passes", "--stats", "-"]).arg(case("squares.ll")).exit_with(0);
    assert!(ended.stderr.contains("sroa") && ended.stderr.contains("slowest functions"), "{}", ended.stderr);
    let stats: Value = ended.stdout.parse().unwrap();
    let [sroa, target] = ["sroa", "x86_64"].map(|name| named(&stats["passes"], name));
    assert!(sroa["instructions_after"].as_u64() < sroa["instructions_before"].as_u64());
    assert_eq!(target["runs"], 1, "`square` is inlined and dropped");
    assert!(named(&stats["passes"], "dominators")["skips"].as_u64() > Some(0));
    named(&stats["slowest_functions"], "main");
}

#[test]
fn a_pass_can_be_printed_disabled_and_bisected() {
    let opt = |flags: &[&str]| heddle(["opt", "-O2"]).arg(case("squares.ll")).args(flags).exit_with(0);
    assert!(opt(&["--print-after", "sroa"]).stderr.contains("; after sroa\ndefine"));
    assert!(opt(&["--disable", "inline"]).stdout.contains("call i32 @square"));
    let first_without_slot =
        (0..100).map(|limit| opt(&["--bisect", &limit.to_string()])).find(|ended| !ended.stdout.contains("alloca"));
    assert!(first_without_slot.unwrap().stderr.contains("is sroa on @main"));
    assert_eq!(run(&case("squares.ll"), &["--bisect", "0"]), "285\n");
}

#[test]
fn each_process_writes_a_chrome_trace_with_nested_zones() {
    let scratch = Scratch::new();
    for _ in 0..2 {
        heddle(["run", &obfuscator(), "--trace"]).arg(scratch.path("traces")).arg(case("squares.ll")).succeed();
    }
    let files: Vec<_> = std::fs::read_dir(scratch.path("traces")).unwrap().collect();
    assert_eq!(files.len(), 2);
    let trace: Value = std::fs::read_to_string(files[0].as_ref().unwrap().path()).unwrap().parse().unwrap();
    let events = &trace["traceEvents"];
    let span =
        |event: &Value| [0.0, event["dur"].as_f64().unwrap()].map(|offset| event["ts"].as_f64().unwrap() + offset);
    let [start, end] = span(named(events, "obfuscate"));
    let mut functions = events.as_array().unwrap().iter().filter(|event| event["args"]["text"] == "main");
    assert!(functions.any(|function| span(function)[0] <= start + 1.0 && end <= span(function)[1] + 1.0));
    for name in
        ["read module", "dominators", "selection", "allocation", "emission", "output", "thread_name", "queue length"]
    {
        named(events, name);
    }
}

#[test]
fn the_traces_of_a_build_merge_into_one() {
    let scratch = Scratch::new();
    let folder = scratch.path("");
    let merge = || {
        let mut command = heddle(["trace", "merge", "-o", "-"]);
        command.arg(&folder);
        command
    };
    assert!(merge().fail().contains("holds no trace"));
    for name in ["a.ll", "b \"quoted\".ll"] {
        let module = scratch.write(name, std::fs::read(case("squares.ll")).unwrap());
        heddle(["compile", "-j1", "-o", "/dev/null", "--trace"]).arg(&folder).arg(module).succeed();
    }
    let trace: Value = merge().succeed().parse().unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let names: Vec<_> = events.iter().filter(|event| event["name"] == "process_name").collect();
    assert!(names.len() == 2 && names[0]["pid"] != names[1]["pid"]);
    assert!(names[1]["args"]["name"].as_str().unwrap().ends_with("b \"quoted\".ll"));

    // On each thread, a zone comes after those that hold it, and ends within them.
    let mut open = HashMap::<_, Vec<f64>>::new();
    for zone in events.iter().filter(|event| event["ph"] == "X") {
        let ends = open.entry((zone["pid"].as_u64(), zone["tid"].as_u64())).or_default();
        let start = zone["ts"].as_f64().unwrap();
        let end = start + zone["dur"].as_f64().unwrap();
        ends.retain(|&end| end > start);
        assert!((0.0..1e9).contains(&start) && ends.iter().all(|&outer| end <= outer), "{zone}");
        ends.push(end);
    }
    assert!(open.len() >= 2);

    for damage in ["{\"traceEvents\":[{\"ts\":", "{\"traceEvents\":[3]}", "[]"] {
        scratch.write("heddle-1-1.json", damage);
        assert!(merge().fail().contains("heddle-1-1.json is damaged"));
    }
}

#[test]
fn counters_are_the_same_on_a_cache_hit() {
    let scratch = Scratch::new();
    let compile = |flags: &[&str]| {
        heddle(["compile", "-o", "/dev/null", &obfuscator()]).arg(case("squares.ll")).args(flags).succeed()
    };
    let counters = |stats: &Value| {
        let passes = stats["passes"].as_array().unwrap().iter();
        let counting = passes.filter(|pass| !pass["counters"].as_object().unwrap().is_empty());
        counting.map(|pass| (pass["name"].to_string(), pass["counters"].to_string())).collect::<BTreeMap<_, _>>()
    };
    let cache = format!("--cache={}", scratch.path("cache").display());
    let plain: Value = compile(&["--stats", "-"]).parse().unwrap();
    compile(&[&cache]);
    let hit: Value = compile(&["--stats", "-", &cache]).parse().unwrap();
    assert_eq!(hit["cache"]["misses"], 0);
    assert!(!counters(&plain).is_empty());
    assert_eq!(counters(&hit), counters(&plain));
}

fn free_port() -> String {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string()
}

/// Speaks Tracy's protocol 76, and returns all that the client sends.
fn capture(port: &str) -> Vec<u8> {
    let attempt = |_| {
        TcpStream::connect(format!("127.0.0.1:{port}"))
            .inspect_err(|_| std::thread::sleep(Duration::from_millis(50)))
            .ok()
    };
    let mut socket = (0..1200).find_map(attempt).expect("Tracy does not listen");
    socket.write_all(&[&b"TracyPrf"[..], &76u32.to_le_bytes()].concat()).unwrap();
    let mut read = |len: usize| {
        let mut bytes = vec![0; len];
        socket.read_exact(&mut bytes).unwrap();
        bytes
    };
    assert_eq!(read(1 + 1170)[0], 1, "not welcome");
    let mut stream = Vec::new();
    loop {
        let len = u32::from_le_bytes(read(4).try_into().unwrap());
        let dictionary = &stream[stream.len().saturating_sub(1 << 16)..];
        match lz4_flex::block::decompress_with_dict(&read(len as usize), 1 << 18, dictionary).unwrap() {
            farewell if farewell == [60] => return stream,
            frame => stream.extend(frame),
        }
    }
}

#[test]
fn tracy_gets_every_zone_even_if_the_program_exits() {
    let (scratch, port) = (Scratch::new(), free_port());
    let text = std::fs::read_to_string(case("squares.ll")).unwrap();
    let module = scratch.write(
        "exits.ll",
        text.replace("ret i32 0", "call void @exit(i32 3)\nunreachable") + "declare void @exit(i32)",
    );
    let mut command = heddle(["run", "--tracy", "--tracy-timeout", "120", &obfuscator()]);
    let mut child =
        command.arg(module).env("TRACY_PORT", &port).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut announcement = String::new();
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut announcement).unwrap();
    let stream = capture(&port);
    assert_eq!(child.wait().unwrap().code(), Some(3));
    assert!(announcement.contains(&format!("127.0.0.1:{port}")), "{announcement}");
    for name in ["sroa", "dominators", "x86_64", "obfuscate", "square", "output", "made dominators stale"] {
        assert!(stream.windows(name.len()).any(|window| window == name.as_bytes()), "no {name}");
    }
}

#[test]
fn tracing_may_end_on_another_thread() {
    if let Some(mut alone) = own_process() {
        let port = free_port();
        let mut child = alone.env("TRACY_PORT", &port).stdout(Stdio::null()).spawn().unwrap();
        let stream = capture(&port);
        assert!(child.wait().unwrap().success());
        return assert!(stream.windows(4).any(|window| window == b"sroa"));
    }
    let tracing = std::thread::spawn(|| heddle::Tracing::tracy(Duration::from_secs(120)).unwrap()).join().unwrap();
    heddle::Compiler::default().compile(heddle::Module::open(case("squares.ll")).unwrap(), "llvm").unwrap();
    std::thread::spawn(|| drop(tracing)).join().unwrap();
}

#[test]
fn without_a_profiler_tracy_times_out_and_the_compile_goes_on() {
    let mut command = heddle(["run", "--tracy", "--tracy-timeout", "0"]);
    let ended = command.arg(case("squares.ll")).env("TRACY_PORT", free_port()).exit_with(0);
    assert!(ended.stderr.contains("timed out") && ended.stdout == "285\n", "{ended:?}");
}

#[test]
fn without_the_flag_there_is_no_socket_and_no_thread() {
    let scratch = Scratch::new();
    let module = scratch.write(
        "look.ll",
        r#"@command = constant [58 x i8] c"ls -l /proc/$PPID/fd/; grep Threads: /proc/$PPID/status  \00"
           declare i32 @system(ptr)
           define i32 @main() { %status = call i32 @system(ptr @command)  ret i32 %status }"#,
    );
    let seen = run(&module, &[]);
    assert!(seen.contains("Threads:\t1\n") && !seen.contains("socket:"), "{seen}");
}

#[test]
fn the_page_has_each_change_and_keeps_names_as_text() {
    let scratch = Scratch::new();
    let text = std::fs::read_to_string(case("squares.ll")).unwrap().replace("@main", "@\"</script><b>\"");
    let page =
        heddle(["explain", "--function", "</script><b>", "-o", "-"]).arg(scratch.write("odd.ll", text)).succeed();
    assert!(!page.contains("<b>"));
    let data = page.split_once("type=\"application/json\">").unwrap().1.split_once("</script>").unwrap().0;
    let data: Value = data.parse().unwrap();
    assert_eq!(
        [&data["function"], &data["columns"][0]["pass"], &data["columns"][1]["pass"]],
        ["</script><b>", "input", "sroa"]
    );
    assert!(data["columns"][1]["notes"]["loops"].to_string().contains("loop"));
    assert!(data["output"]["text"].as_str().unwrap().contains("; printf"));
}

#[test]
fn completions_know_the_options() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(heddle(["completions", shell]).succeed().contains("verify-each"));
    }
}
