//! For `#[serde(with)]` on a frame, which then travels as one array of bytes inside its message.
//!
//! A listing or a list of sites has thousands of rows, and a JavaScript object for each would take several frames.

use serde::de::DeserializeOwned;
use serde::{Deserializer, Serialize, Serializer, de, ser};

pub fn serialize<S: Serializer>(value: &impl Serialize, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(&postcard::to_vec(value).map_err(|_| ser::Error::custom("a frame can't be packed"))?)
}

pub fn deserialize<'de, T: DeserializeOwned, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    let bytes: Vec<u8> = serde_bytes::deserialize(deserializer)?;
    postcard::from_bytes(&bytes).map_err(|_| de::Error::custom("a frame is damaged"))
}
