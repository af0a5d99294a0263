//! The words that differ from one step to the next, in about a byte each.
//!
//! A change is a number: twice the distance from the last change's index, plus 1 if the bits that
//! flip are not the last change's. Then those bits follow, as a second number. A number takes seven
//! bits of each byte, the lowest first, and the eighth says that it goes on. `page/episode.js`
//! reads the same form.

use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::{Serialize, Serializer};

pub(super) struct Changes(Vec<u8>);

impl Changes {
    pub fn between(before: &[u32], after: &[u32]) -> Self {
        let (mut bytes, mut last_index, mut last_flips) = (Vec::new(), 0, 0);
        let mut push = |mut number: u32| {
            while number > 127 {
                bytes.push(number as u8 | 128);
                number >>= 7;
            }
            bytes.push(number as u8);
        };
        let flips = before.iter().zip(after).map(|(old, new)| old ^ new);
        for (index, flips) in (0..).zip(flips).filter(|&(_, flips)| flips != 0) {
            push(2 * (index - last_index) + u32::from(flips != last_flips));
            if flips != last_flips {
                push(flips);
            }
            (last_index, last_flips) = (index, flips);
        }
        bytes.shrink_to_fit();
        Self(bytes)
    }

    pub fn apply(&self, words: &mut [u32]) {
        let value = |bytes: &[u8]| bytes.iter().rfold(0, |n, &byte| n << 7 | u32::from(byte & 127));
        let mut numbers = self.0.split_inclusive(|&byte| byte < 128).map(value);
        let (mut index, mut flips) = (0, 0);
        while let Some(number) = numbers.next() {
            index += number as usize / 2;
            if number % 2 == 1 {
                flips = numbers.next().expect("the bits follow");
            }
            words[index] ^= flips;
        }
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }
}

impl Serialize for Changes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&Base64Display::new(&self.0, &BASE64))
    }
}
