//! The JSON translation against prost-reflect's.

use fastrand::Rng;
use prost::Message;
use prost_reflect::{DynamicMessage, SerializeOptions};

use super::*;
use crate::service::{method::Method, wire::tests::random_message};

#[test]
fn every_message_translates_as_prost_reflect_does_it() {
    let other_spelling = SerializeOptions::new()
        .use_proto_field_name(true)
        .use_enum_numbers(true)
        .stringify_64_bit_integers(false)
        .skip_default_fields(false);
    for descriptor in
        Method::all().filter_map(Method::descriptor).flat_map(|rpc| [rpc.input(), rpc.output()])
    {
        for seed in 0..40 {
            let message = random_message(&mut Rng::with_seed(seed), &descriptor);
            let canonical = serde_json::to_value(&message).unwrap();
            let context = format!("{}, seed {seed}", descriptor.name());

            let written = from_protobuf(&message.encode_to_vec(), &descriptor).unwrap();
            let written: serde_json::Value = serde_json::from_slice(&written).unwrap();
            assert_eq!(written, canonical, "{context}");

            let other =
                message.serialize_with_options(serde_json::value::Serializer, &other_spelling);
            for json in [&canonical, &other.unwrap()] {
                let read = to_protobuf(json.to_string().as_bytes(), descriptor.clone()).unwrap();
                let decoded = DynamicMessage::decode(descriptor.clone(), &read[..]).unwrap();
                assert_eq!(serde_json::to_value(&decoded).unwrap(), canonical, "{context}");
                // This encoding spells out defaults and packs no list, unlike prost's.
                let again = from_protobuf(&read, &descriptor).unwrap();
                let again: serde_json::Value = serde_json::from_slice(&again).unwrap();
                assert_eq!(again, canonical, "{context}");
            }
        }
    }
}

fn read(rpc: &str, json: &str) -> Result<Vec<u8>, String> {
    let rpc = Method::of(&format!("/wordladder.v1.WordLadderService/{rpc}")).descriptor().unwrap();
    to_protobuf(json.as_bytes(), rpc.input()).map_err(|error| error.to_string())
}

#[test]
fn other_spellings_of_a_request_mean_the_same() {
    let plain = read("GeneratePuzzles", r#"{"count":100}"#).unwrap();
    for json in [
        r#"{"count":"100"}"#,
        r#"{"count":1e2}"#,
        r#"{"count":"100.0"}"#,
        r#"{"\u0063ount":100,"filter":null,"seed":null}"#,
        "\u{feff}{\r\n\t\"count\": 100\r\n}\r\n",
    ] {
        assert_eq!(read("GeneratePuzzles", json).unwrap(), plain, "{json}");
    }
}

#[test]
fn a_doubtful_request_is_refused_by_its_field() {
    let long = "x".repeat(1 << 20);
    for (json, expected) in [
        ("", "the request's JSON: EOF"),
        ("null", "the request's JSON: expected an object"),
        ("{} {}", "the request's JSON: trailing characters"),
        (r#"{"options":{"filtre":{}}}"#, r#"options: unknown field "filtre" (known: detail, "#),
        (r#"{"wordList":"a","word_list":"b"}"#, r#"the field "word_list" is given twice"#),
        (r#"{"queries":{}}"#, "queries: expected an array"),
        (r#"{"queries":[{},null]}"#, "queries[1]: expected an object"),
        (r#"{"queries":[{"end":7}]}"#, "queries[0].end: expected a string"),
        (r#"{"queries":[{"end":"\ud800"}]}"#, "queries[0].end: "),
        (r#"{"options":{"filter":{"avoid":"cat"}}}"#, "options.filter.avoid: expected an array"),
        (r#"{"options":{"detail":"ladder"}}"#, r#"options.detail: unknown value "ladder""#),
        (r#"{"options":{"preferCommon":"true"}}"#, "expected true or false"),
        (r#"{"options":{"preferCommon":1}}"#, "expected true or false"),
        (r#"{"options":{"maxLadders":-1}}"#, "expected a whole number"),
        (r#"{"options":{"maxLadders":1.5}}"#, "expected a whole number"),
        (r#"{"options":{"maxLadders":"NaN"}}"#, "expected a whole number"),
        (r#"{"options":{"maxLadders":""}}"#, "expected a whole number"),
        (r#"{"options":{"maxLadders":4294967296}}"#, "expected a whole number"),
        (&format!(r#"{{"{long}":1}}"#), "unknown field"),
        (&format!(r#"{{"options":"{long}"}}"#), "options: expected an object"),
        (&format!(r#"{{"queries":{}"#, "[".repeat(100_000)), "queries[0]: expected an object"),
    ] {
        let message = read("Solve", json).unwrap_err();
        assert!(message.contains(expected) && message.len() < 300, "{message}");
    }
    assert!(read("GeneratePuzzles", r#"{"seed":9007199254740993.0}"#).is_err(), "it is rounded");
}
