//! The settings that a user's own rules declare, such as `own.patch_steps`. A game mode takes any
//! such name, and lowering holds it to the rules.

use serde_json::Value;

use super::keys::{Key, Kind};
use super::read::shown;
use super::{GameMode, Variation};
use crate::host::input::{nearest, quoted};
use crate::{Error, Result};

pub(super) const OWN: &str = "own";

/// Each is read as a whole number that may vary, as this one is.
const LIKE: Key = Key { path: "max_steps", legacy: "", kind: Kind::Whole, meaning: "" };

fn fixed(value: f64) -> Variation {
    Variation::Range { low: value, high: value, is_whole: true }
}

impl GameMode {
    /// `null` gives the setting the rules' default again.
    pub(super) fn set_own(&mut self, name: &str, value: &Value, place: &str) -> Result<()> {
        if value.is_null() {
            self.own.remove(name);
            return Ok(());
        }
        let variation = Variation::of(&LIKE, value).map_err(|cause| Error::input(place, cause))?;
        let number = value.as_f64().or(value.as_bool().map(f64::from));
        let fits = |end: &f64| end.fract() == 0.0 && (0.0..=f64::from(u32::MAX)).contains(end);
        let variation = variation.or(number.map(fixed)).filter(|it| it.bounds().iter().all(fits));
        let cause =
            || format!("expected a whole number from 0 to {}, not {}", u32::MAX, shown(value));
        self.own.insert(name.to_owned(), variation.ok_or_else(|| Error::input(place, cause()))?);
        Ok(())
    }

    /// Adds those that are set to a document of settings.
    pub(super) fn write_own(&self, document: &mut Value) {
        for (name, variation) in &self.own {
            document[OWN][name] = match *variation {
                Variation::Range { low, high, .. } if low == high => (low as u32).into(),
                _ => variation.to_json(),
            };
        }
    }

    /// The path and the values of each setting that some rules declare, given its name and default.
    pub(crate) fn own_settings(
        &self,
        declared: &[(String, u32)],
    ) -> Result<Vec<(String, Variation)>> {
        let names = || declared.iter().map(|(name, _)| name.as_str());
        if let Some(unknown) = self.own.keys().find(|&given| names().all(|name| name != given)) {
            let cause = match nearest(unknown, names()) {
                "" => {
                    "there is no such setting; own_rules declares those, with `override`".to_owned()
                }
                near => format!("the rules have no such setting; the nearest is {OWN}.{near}"),
            };
            return Err(Error::input(
                format!("setting {}", quoted(&format!("{OWN}.{unknown}"))),
                cause,
            ));
        }
        let values = |(name, default): &(String, u32)| {
            (
                format!("{OWN}.{name}"),
                self.own.get(name).cloned().unwrap_or(fixed((*default).into())),
            )
        };
        Ok(declared.iter().map(values).collect())
    }
}
