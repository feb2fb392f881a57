//! Blurs a picture with iterators and indexing, then encodes and decodes it as PNG.
const WIDTH: usize = 512;

fn blur(from: &[u8], to: &mut [u8]) {
    for (y, row) in to.chunks_exact_mut(WIDTH * 4).enumerate().take(WIDTH - 1).skip(1) {
        let line = |y: usize| from[y * WIDTH * 4..][..WIDTH * 4].iter().map(|&x| u16::from(x));
        for (out, ((a, b), c)) in row.iter_mut().zip(line(y - 1).zip(line(y)).zip(line(y + 1))) {
            *out = ((a + 2 * b + c + 2) / 4) as u8;
        }
    }
}

fn main() {
    let mut random = wide::Random(1);
    let mut pixels: Vec<u8> =
        (0..WIDTH * WIDTH * 4).map(|i| (i / 4 % WIDTH / 3 + random.below(24) as usize) as u8).collect();
    let mut sum = 0;
    for _ in 0..30 {
        blur(&pixels.clone(), &mut pixels);
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, WIDTH as u32, WIDTH as u32);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_adaptive_filter(png::AdaptiveFilterType::Adaptive);
        encoder.write_header().unwrap().write_image_data(&pixels).unwrap();
        let mut reader = png::Decoder::new(&file[..]).read_info().unwrap();
        let mut again = vec![0; reader.output_buffer_size()];
        reader.next_frame(&mut again).unwrap();
        assert!(again == pixels);
        sum += file.len() + again.iter().map(|&x| usize::from(x)).sum::<usize>();
    }
    println!("{sum}");
}
