//! Threads, hash maps, `u128`, trait objects and panics. It must print what rustc's own build prints.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Debug;
use std::hint::black_box;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::{panic, thread};

thread_local!(static DROPS: Cell<u32> = const { Cell::new(0) });

struct Guard(&'static str);

impl Drop for Guard {
    fn drop(&mut self) {
        DROPS.set(DROPS.get() + 1);
        println!("dropped {} while panicking: {}", self.0, thread::panicking());
    }
}

trait Shape: Debug {
    fn area(&self) -> f64;
}

#[derive(Debug)]
struct Square(f32);

#[derive(Debug)]
enum Round {
    Circle { radius: f64 },
    Dot,
}

impl Shape for Square {
    fn area(&self) -> f64 {
        f64::from(self.0).powi(2)
    }
}

impl Shape for Round {
    fn area(&self) -> f64 {
        match self {
            Round::Circle { radius } => std::f64::consts::PI * radius * radius,
            Round::Dot => 0.0,
        }
    }
}

fn hash_maps() {
    let mut counts: HashMap<String, u32> = HashMap::new();
    for number in 0..5000u32 {
        *counts.entry(format!("w{}", number * number % 331)).or_default() += number;
    }
    counts.retain(|word, _| !word.ends_with('7'));
    let ordered: BTreeMap<_, _> = counts.iter().collect();
    println!("{} {:?} {:?}", counts.len(), ordered.first_key_value(), counts.get("w4"));
}

fn wide_numbers() {
    let mut state = black_box(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c834u128);
    for round in 0..100 {
        state = state.wrapping_mul(state | 1).rotate_left(round) ^ (state / 1_000_000_007);
    }
    println!("{state:x} {} {:?}", state as i128 % 1_000_003, state.checked_mul(black_box(3)));
    println!("{} {} {}", state as f64, state.leading_zeros(), black_box(1e30) as u128);
}

fn trait_objects() {
    let shapes: [Box<dyn Shape>; 3] = [Box::new(Square(1.5)), Box::new(Round::Circle { radius: 2.0 }), Box::new(Round::Dot)];
    for shape in black_box(&shapes) {
        println!("{shape:?} {:.3}", shape.area());
    }
}

fn threads() {
    let (total, log) = (Arc::new(AtomicU64::new(0)), Arc::new(Mutex::new(Vec::new())));
    let (sender, receiver) = mpsc::channel();
    let spawn = |id: u64| {
        let (total, log, sender) = (total.clone(), log.clone(), sender.clone());
        thread::spawn(move || {
            (0..1000).for_each(|step| _ = total.fetch_add(id * step, Ordering::Relaxed));
            log.lock().unwrap().push(id);
            sender.send(id * id).unwrap();
        })
    };
    let workers: Vec<_> = (1..=4).map(spawn).collect();
    workers.into_iter().for_each(|worker| worker.join().unwrap());
    log.lock().unwrap().sort_unstable();
    println!("{total:?} {:?} {}", log.lock().unwrap(), receiver.try_iter().sum::<u64>());
}

fn descend(depth: usize, items: &[u8]) -> u8 {
    let _guard = Guard("a frame");
    if depth == 0 { items[black_box(9)] } else { descend(depth - 1, items) + 1 }
}

fn panics() {
    panic::set_hook(Box::new(|info| println!("panicked: {}", info.payload_as_str().unwrap_or("?"))));
    println!("{:?}", panic::catch_unwind(|| descend(2, &[1, 2, 3])).is_err());
    let worker = thread::spawn(|| {
        let _guard = Guard("a thread");
        panic::panic_any(41)
    });
    println!("{:?} {}", worker.join().map_err(|payload| payload.downcast::<i32>().ok()).err(), DROPS.get());
}

fn main() {
    hash_maps();
    wide_numbers();
    trait_objects();
    threads();
    panics();
}
