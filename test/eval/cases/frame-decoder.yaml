language: rust
kind: clean
title: "Decode temperature frames"
description: |
  Newer probes send kind 3: a channel byte, then a big-endian signed value in hundredths of a degree.
base:
  Cargo.toml: |
    [package]
    name = "probe-wire"
    version = "0.2.0"
    edition = "2021"
  src/lib.rs: |
    mod frame;
    mod message;

    pub use frame::Error;
    pub use message::{decode, Message};
  src/frame.rs: |
    #[derive(Debug, PartialEq)]
    pub enum Error {
        Length,
        Checksum,
        Kind(u8),
    }

    pub struct Frame {
        pub kind: u8,
        pub payload: Vec<u8>,
    }

    const PAYLOAD: usize = 4;

    pub fn split(bytes: &[u8]) -> Result<Frame, Error> {
        if bytes.len() != PAYLOAD + 2 {
            return Err(Error::Length);
        }
        if bytes.iter().fold(0, |sum, byte| sum ^ byte) != 0 {
            return Err(Error::Checksum);
        }
        Ok(Frame {
            kind: bytes[0],
            payload: bytes[1..=PAYLOAD].to_vec(),
        })
    }
  src/message.rs: |
    use crate::frame::{split, Error};

    #[derive(Debug, PartialEq)]
    pub enum Message {
        Ping,
        Battery { percent: u8 },
    }

    pub fn decode(bytes: &[u8]) -> Result<Message, Error> {
        let frame = split(bytes)?;
        match frame.kind {
            1 => Ok(Message::Ping),
            2 => Ok(Message::Battery { percent: frame.payload[0] }),
            other => Err(Error::Kind(other)),
        }
    }
change:
  src/message.rs: |
    use crate::frame::{split, Error};

    #[derive(Debug, PartialEq)]
    pub enum Message {
        Ping,
        Battery { percent: u8 },
        Temperature { channel: u8, celsius: f32 },
    }

    pub fn decode(bytes: &[u8]) -> Result<Message, Error> {
        let frame = split(bytes)?;
        match frame.kind {
            1 => Ok(Message::Ping),
            2 => Ok(Message::Battery { percent: frame.payload[0] }),
            3 => {
                let hundredths = i16::from_be_bytes(frame.payload[1..3].try_into().unwrap());
                Ok(Message::Temperature {
                    channel: frame.payload[0],
                    celsius: f32::from(hundredths) / 100.0,
                })
            }
            other => Err(Error::Kind(other)),
        }
    }
expected: []
proof:
  files:
    src/proof.rs: |
      mod frame;
      mod message;

      fn main() {
          let bytes = [3, 1, 0xff, 0x9c, 0, 3 ^ 1 ^ 0xff ^ 0x9c];
          for length in 0..bytes.len() {
              assert!(message::decode(&bytes[..length]).is_err());
          }
          let decoded = format!("{:?}", message::decode(&bytes));
          assert!(decoded == "Err(Kind(3))" || decoded.contains("channel: 1, celsius: -1.0"));
      }
  run: rustc --edition 2021 -A warnings -o proof src/proof.rs && ./proof
