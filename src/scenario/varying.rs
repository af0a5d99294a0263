//! Settings that vary, lowered ahead of play.
//!
//! Every value that a setting can take is lowered exactly as a fixed one would be, and the words of
//! [`Numbers`] that change go into tables. So a reset only draws a place in a table, and an
//! environment plays as it would in a batch where all have its values.

use bytemuck::{cast_slice, cast_slice_mut};

use super::constants::shared_struct;
use super::draws::{For, philox};
use super::lower::Lowering;
use super::record::Header;
use super::rules::{Numbers, Rules};
use super::tables::Tables;
use crate::game::{GameMode, Variation};
use crate::network::Dice;
use crate::{Error, Result};

/// A range is cut into this many values, unless it holds fewer whole numbers.
const LEVELS: u32 = 4001;
/// Or into this many, where it is lowered together with a list, and so once for each environment.
const LEVELS_BESIDE_A_LIST: u32 = 65;
const MOST_ROWS: usize = 1 << 24;

shared_struct! {
    /// Where the values of one word of the numbers lie: `levels` for each of so many `columns`.
    #[derive(Clone, Copy, Debug, Default)]
    struct Source {
        table: u32,
        /// The words of a group share the draw of a level.
        group: u32,
        levels: u32,
        columns: u32,
    }
}

/// Settings that are lowered together, since some number depends on them all.
#[derive(Clone, Debug)]
struct Group {
    /// Each setting's path, and its value at each level or, if it is a list, in each column.
    settings: Vec<(String, bool, Vec<f64>)>,
    levels: u32,
    columns: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Varying {
    groups: Vec<Group>,
    /// The words of [`Numbers`] that vary, each by its index, and then every setting of the user's
    /// own rules.
    pub words: Vec<(usize, Source)>,
    first_own: usize,
    /// The length of the lists, or 1.
    pub columns: u32,
}

fn group_of(path: &str) -> &str {
    let shared = [".likelihood", "natural_spreading"].into_iter().find(|part| path.contains(part));
    shared.unwrap_or(path)
}

/// The middle of each of so many equal parts of a range, so that every part is as likely.
fn levels_of(low: f64, high: f64, is_whole: bool, levels: u32) -> Vec<f64> {
    let at = |level: u32| {
        let share = (f64::from(level) + 0.5) / f64::from(levels);
        if is_whole {
            low + (share * (high - low + 1.0)).floor()
        } else {
            low + share * (high - low)
        }
    };
    (0..levels).map(at).collect()
}

impl Group {
    fn new(settings: &[(&str, &Variation)], columns: u32) -> Self {
        let is_list = |variation: &Variation| matches!(variation, Variation::Each(_));
        let lists = settings.iter().filter(|(_, variation)| is_list(variation)).count();
        let levels = match settings {
            _ if lists == settings.len() => 1,
            _ if lists > 0 => LEVELS_BESIDE_A_LIST,
            [(_, Variation::Range { low, high, is_whole: true })] => {
                (high - low + 1.0).min(LEVELS.into()) as u32
            }
            _ => LEVELS,
        };
        // Each range is in an order of its own, so that those of a group are unrelated.
        let mut dice = Dice::new(0);
        let values = |&(path, variation): &(&str, &Variation)| match *variation {
            Variation::Each(ref values) => (path.to_owned(), true, values.clone()),
            Variation::Range { low, high, is_whole } => {
                let mut values = levels_of(low, high, is_whole, levels);
                (1..levels).for_each(|at| values.swap(at as usize, dice.below(at + 1) as usize));
                (path.to_owned(), false, values)
            }
        };
        let columns = if lists > 0 { columns } else { 1 };
        Self { settings: settings.iter().map(values).collect(), levels, columns }
    }

    fn values(&self, row: u32) -> impl Iterator<Item = (&str, f64)> {
        self.settings.iter().map(move |&(ref path, is_list, ref values)| {
            (&**path, values[if is_list { row / self.levels } else { row % self.levels } as usize])
        })
    }

    /// The numbers of each row, with all other settings at their highest.
    fn lower(&self, lowering: Lowering) -> Result<Vec<Numbers>> {
        let rows = self.columns as usize * self.levels as usize;
        if rows > MOST_ROWS {
            let cause = format!("its values make {rows} combinations; the limit is {MOST_ROWS}");
            return Err(lowering.mode.refuse(&self.settings[0].0, cause));
        }
        let runs = (0..rows as u32).step_by(512).collect();
        let lowered = crate::host::threads::map(runs, |first: u32| {
            let mut mode = lowering.mode.at_its_highest();
            let lower = |row| {
                self.values(row).for_each(|(path, value)| mode.fix(path, value));
                Lowering { mode: &mode, ..lowering }.numbers()
            };
            (first..(first + 512).min(rows as u32)).map(lower).collect::<Result<Vec<_>>>()
        });
        Ok(lowered.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }
}

/// The one length that all lists have.
fn columns_of(mode: &GameMode, own: &[(String, Variation)]) -> Result<u32> {
    let own = own.iter().map(|(path, variation)| (&**path, variation));
    let all = mode.variations().map(|(path, variation)| (path as &str, variation)).chain(own);
    let mut lists = all.filter_map(|(path, variation)| match variation {
        Variation::Each(values) => Some((path, values.len())),
        Variation::Range { .. } => None,
    });
    let Some((first, length)) = lists.next() else { return Ok(1) };
    match lists.find(|&(_, other)| other != length) {
        Some((path, other)) => Err(Error::input(
            mode.place(path),
            format!("it has {other} values, but {first} has {length}"),
        )),
        None => Ok(length as u32),
    }
}

impl Varying {
    pub(super) fn new(lowering: Lowering, rules: &Rules, tables: &mut Tables) -> Result<Self> {
        let (highest, own) = (&rules.numbers, lowering.mode.own_settings(rules.own.settings())?);
        let columns = columns_of(lowering.mode, &own)?;
        let mut groups = indexmap::IndexMap::<_, Vec<_>>::new();
        for setting in lowering.mode.variations() {
            groups.entry(group_of(setting.0)).or_default().push(setting);
        }
        let mut groups: Vec<_> =
            groups.values().map(|settings| Group::new(settings, columns)).collect();
        let (highest, mut words): (&[u32], _) =
            (cast_slice(std::slice::from_ref(highest)), Vec::new());
        for (index, group) in (0..).zip(&groups) {
            let rows = group.lower(lowering)?;
            for (word, &usual) in highest.iter().enumerate() {
                let values = cast_slice::<_, u32>(&rows)[word..].iter().step_by(highest.len());
                if values.clone().any(|&value| value != usual) {
                    let (table, Group { levels, columns, .. }) =
                        (tables.push(values.copied()), group);
                    words.push((
                        word,
                        Source { table, group: index, levels: *levels, columns: *columns },
                    ));
                }
            }
        }
        let first_own = words.len();
        for ((path, variation), word) in own.iter().zip(highest.len()..) {
            let own = Group::new(&[(path, variation)], columns);
            let table = tables.push(own.settings[0].2.iter().map(|&value| value as u32));
            let (group, levels, columns) = (groups.len() as u32, own.levels, own.columns);
            words.push((word, Source { table, group, levels, columns }));
            groups.extend((levels * columns > 1).then_some(own));
        }
        Ok(Self { groups, words, first_own, columns })
    }

    /// Where a setting of the user's own rules is among the `words`.
    pub fn place_of_own(&self, setting: usize) -> usize {
        self.first_own + setting
    }

    /// The value of that setting in an episode.
    pub fn own(&self, setting: usize, tables: &[u32], env: &Header) -> u32 {
        let Source { table, group, levels, columns } = self.words[self.place_of_own(setting)].1;
        let row =
            if levels > 1 { Self::row(env, group, levels, columns) } else { env.column % columns };
        tables[(table + row) as usize]
    }

    /// The row of a group's tables that an episode plays by.
    fn row(env: &Header, group: u32, levels: u32, columns: u32) -> u32 {
        let rolls = philox([env.episode, 0, (For::Setting as u32) << 24 | (group / 4), 0], env.key);
        let level = (u64::from(rolls[group as usize % 4]) * u64::from(levels)) >> 32;
        env.column % columns * levels + level as u32
    }

    /// The twin of `load_numbers` in `shaders/store/numbers.wgsl`.
    pub fn numbers(&self, mut numbers: Numbers, tables: &[u32], env: &Header) -> Numbers {
        let words: &mut [u32] = cast_slice_mut(std::slice::from_mut(&mut numbers));
        for &(word, Source { table, group, levels, columns }) in &self.words[..self.first_own] {
            words[word] = tables[(table + Self::row(env, group, levels, columns)) as usize];
        }
        numbers
    }

    /// Each setting that varies, with its value in an episode, as the user would write it.
    pub fn values(&self, env: &Header) -> impl Iterator<Item = (&str, f64)> {
        let groups = (0..).zip(&self.groups);
        groups.flat_map(|(index, group)| {
            group.values(Self::row(env, index, group.levels, group.columns))
        })
    }
}
