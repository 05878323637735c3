use super::{Fields, Found};

pub fn kernel(_name: &str, _fields: &Fields) -> Found {
    Ok(None)
}
