//! The codec against prost, on valid, reordered, unknown-field and broken input.

use fastrand::Rng;
use prost::Message;
use prost_reflect::{DynamicMessage, Kind, MapKey, MessageDescriptor, Value};

use super::{
    AnswerFormat, AnswerWriter, Answers, Encode,
    against_prost::*,
    answers::*,
    fields::{put_bytes, take_field},
};
use crate::{
    engine::{
        Answer as Solved, Ladder, Unsolved, WordId,
        testing::{self, mutate},
        word::{Rules, WordError},
    },
    proto::{self, Answer, Outcome},
    service::method::Method,
};

fn random_text(rng: &mut Rng) -> String {
    // Over 127 bytes, a length takes a second byte.
    let len = *rng.choice(&[0, 1, 4, 30, 200]).unwrap();
    let letters = Vec::from_iter(rng.choice(["a\u{12}", "aé語😀\"\\\n\0,{ "]).unwrap().chars());
    (0..len).map(|_| rng.choice(&letters).unwrap()).collect()
}

fn random_value(rng: &mut Rng, kind: &Kind) -> Value {
    match kind {
        Kind::Message(message) => Value::Message(random_message(rng, message)),
        Kind::String => Value::String(random_text(rng)),
        Kind::Bool => Value::Bool(rng.bool()),
        Kind::Uint32 => Value::U32(rng.choice([0, 1, 300, u32::MAX]).unwrap()),
        Kind::Uint64 => Value::U64(rng.choice([0, 1, (1 << 53) + 1, u64::MAX]).unwrap()),
        Kind::Enum(values) => Value::EnumNumber(rng.choice(values.values()).unwrap().number()),
        other => panic!("the codecs do not know fields of kind {other:?}"),
    }
}

/// A valid message of any of the contract's types.
pub fn random_message(rng: &mut Rng, descriptor: &MessageDescriptor) -> DynamicMessage {
    let mut message = DynamicMessage::new(descriptor.clone());
    for field in descriptor.fields() {
        let (kind, count) = (field.kind(), rng.usize(0..4));
        let value = match &kind {
            _ if count == 0 => continue,
            Kind::Message(entry) if field.is_map() => {
                let kind = entry.map_entry_value_field().kind();
                let entry = |_| (MapKey::String(random_text(rng)), random_value(rng, &kind));
                Value::Map((0..count).map(entry).collect())
            }
            _ if field.is_list() => {
                Value::List((0..count).map(|_| random_value(rng, &kind)).collect())
            }
            _ => random_value(rng, &kind),
        };
        message.set_field(&field, value);
    }
    message
}

/// Shuffles a message's fields among repeats and unknown ones, and those of the messages in it.
fn rearranged(mut message: &[u8], descriptor: &MessageDescriptor, rng: &mut Rng) -> Vec<u8> {
    let mut fields = Vec::new();
    while !message.is_empty() {
        let (field, mut bytes) = (take_field(&mut message).unwrap(), Vec::new());
        match descriptor.get_field(field.number).unwrap().kind() {
            Kind::Message(inner) if rng.bool() => put_bytes(
                field.encoded[0],
                &rearranged(field.payload.unwrap(), &inner, rng),
                &mut bytes,
            ),
            _ => bytes.extend(field.encoded),
        }
        fields.push(bytes);
    }
    // Field 15 as a fixed64, as a group that holds a field 2, and as bytes that are not text.
    let unknown = [&b"\x79eight...."[..9], b"\x7B\x12\x01a\x7C", b"\x7A\x01\xFF"].map(Vec::from);
    fields.extend(unknown.into_iter().chain(fields.first().cloned()).filter(|_| rng.bool()));
    rng.shuffle(&mut fields);
    fields.concat()
}

#[test]
fn requests_decode_as_prost_decodes_them() {
    for (name, agrees) in DECODERS {
        let descriptor =
            Method::all().find(|rpc| rpc.name() == name).unwrap().descriptor().unwrap().input();
        let (mut valid, mut survivors) = (0, 0);
        for seed in 0..3000 {
            let rng = &mut Rng::with_seed(seed);
            let mut message = random_message(rng, &descriptor);
            if name == "SolveStream" {
                // Few random requests would have only queries, or only columns.
                let cleared = rng.choice([&[][..], &["queries"], &["begins", "ends"]]).unwrap();
                cleared.iter().for_each(|field| message.clear_field_by_name(field));
            }
            let mut bytes = message.encode_to_vec();
            if rng.bool() {
                bytes = rearranged(&bytes, &descriptor, rng);
            }
            valid += u32::from(agrees(&bytes));
            mutate(&mut bytes, rng);
            survivors += u32::from(agrees(&bytes));
        }
        // Only a request with columns can be valid protobuf and still be refused.
        let has_columns = ["SolvePacked", "SolveStream"].contains(&name);
        assert!(valid == 3000 || has_columns && valid > 1000, "{name}: {valid}");
        assert!((50..2900).contains(&survivors), "{name}: {survivors}");
    }
}

#[test]
fn answers_encode_as_prost_encodes_them() {
    let words: Vec<_> =
        [1, 5, 15, 16, 17, 127, 128, 1024].iter().map(|&len| "a".repeat(len)).collect();
    let set = testing::word_set(words.iter().map(|word| (word.as_str(), 0)), Rules::default());
    for seed in 0..500 {
        let (mut random, mut writer, mut expected) =
            (Rng::with_seed(seed), MessageWriter::new(AnswerFormat::Messages, 0, 0), Vec::new());
        for _ in 0..random.u8(..6) {
            let (length, count) =
                (random.u32(1..) >> random.u8(..31) | 1, random.u64(1..) >> random.u8(11..64) | 1);
            let found = Answer {
                outcome: Outcome::Found.into(),
                ladder_length: length,
                ..Answer::default()
            };
            expected.push(match random.u8(..5) {
                0 => {
                    writer.write(Solved::Length(length), &set).unwrap();
                    found
                }
                1 => {
                    writer.write(Solved::Count { length, count }, &set).unwrap();
                    Answer { shortest_count: count, ..found }
                }
                2 => {
                    writer.write(Solved::Unsolved(Unsolved::NoLadder), &set).unwrap();
                    Answer { outcome: Outcome::NoLadder.into(), ..Answer::default() }
                }
                3 => {
                    writer
                        .write(Solved::Unsolved(Unsolved::InvalidEnd(WordError::Blank)), &set)
                        .unwrap();
                    Answer {
                        outcome: Outcome::InvalidWord.into(),
                        error: "end is blank".into(),
                        ..Answer::default()
                    }
                }
                _ => {
                    let steps = random.choice([1, 3, 20, 200]).unwrap();
                    let ids: Vec<_> =
                        (0..steps).map(|_| WordId(random.u32(..8) >> random.u8(..3))).collect();
                    let unlisted_begin = random.bool().then_some("bégin");
                    writer
                        .write(Solved::Ladder(Ladder { unlisted_begin, listed: &ids }), &set)
                        .unwrap();
                    let ladder: Vec<_> = unlisted_begin
                        .into_iter()
                        .chain(ids.iter().map(|&id| set.word(id)))
                        .map(str::to_owned)
                        .collect();
                    Answer { ladder_length: ladder.len() as u32, ladder, ..found }
                }
            });
        }
        let first_query_index = random.u64(..) >> random.u8(..64) >> 1;
        let ours = Answers {
            format: AnswerFormat::Messages,
            parts: vec![writer.finish()],
            version: "v".into(),
            first_query_index,
            _reservation: Default::default(),
        };
        let theirs = proto::SolveStreamResponse {
            answers: expected,
            version: "v".into(),
            first_query_index,
            ..Default::default()
        };
        assert_eq!(ours.len(), theirs.encoded_len());
        assert_eq!(ours.into_bytes(), theirs.encode_to_vec(), "seed {seed}");
    }
}
