//! Renders mirror spheres with an OpenCL kernel: `cargo run --release --example ray -- [--gpu] [FILE.png]`.
//!
//! `ray.ll` is what `heddle cc -S -emit-llvm ray.cl` writes, so that this needs no clang.

#![allow(unsafe_code)]

use std::error::Error;
use std::fs::File;
use std::io::BufWriter;
use std::process::ExitCode;

use heddle::kernel::{Argument, Device, Range};
use heddle::{Compiler, Module};

const SIDE: u32 = 1024;
const SPHERES: u8 = 64;

/// A spiral of spheres, each as its centre and its radius.
fn scene() -> Vec<[f32; 4]> {
    let sphere = |number: u8| {
        let (angle, distance) = (2.4 * f32::from(number), 0.55 * f32::from(number).sqrt());
        [distance * angle.cos(), distance * angle.sin(), 8.0 + 0.6 * distance, 0.42 + 0.02 * distance]
    };
    (0..SPHERES).map(sphere).collect()
}

fn render(device: Device, path: &str) -> Result<(), Box<dyn Error>> {
    let kernels = Compiler::default().kernels(Module::from_bytes("ray.ll", include_str!("ray.ll"))?, device)?;
    let (spheres, count) = (scene(), u32::from(SPHERES));
    let mut pixels = vec![[0f32; 4]; (SIDE * SIDE) as usize];
    let range = Range::new([pixels.len() as u64], [64]);
    let arguments = &mut [
        Argument::buffer(&mut pixels),
        Argument::input(&spheres),
        Argument::value(&count),
        Argument::value(&SIDE),
    ];
    // SAFETY: each work-item writes its own pixel, and reads `count` spheres.
    let elapsed = unsafe { kernels.launch("ray", &range, arguments)? };

    let mut encoder = png::Encoder::new(BufWriter::new(File::create(path)?), SIDE, SIDE);
    encoder.set_color(png::ColorType::Rgb);
    let bytes: Vec<u8> = pixels.iter().flat_map(|pixel| &pixel[..3]).map(|&light| (255.0 * light) as u8).collect();
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&bytes)?;
    writer.finish()?;
    println!("{path}: {SIDE} x {SIDE} pixels in {elapsed:.1?}");
    Ok(())
}

fn main() -> ExitCode {
    let (flags, paths): (Vec<String>, Vec<String>) = std::env::args().skip(1).partition(|word| word == "--gpu");
    let device = if flags.is_empty() { Device::Cpu } else { Device::Gpu };
    match render(device, paths.first().map_or("ray.png", String::as_str)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
