//! Reads ground-truth labels: areas with census counts. An area that is not listed is unknown, not empty.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use clap::ValueEnum;

use super::estat::{self, MeshTables};
pub use super::labelled_area::{LabelCounts, LabelledArea, Split};
pub use crate::census::AGE_GROUPS;
use crate::census::age_columns::find_age_columns;
use crate::census::code_index::{CodeIndex, UnitId};
use crate::census::table::{Header, Table, get_cell, get_line_number, is_total_label, parse_count};
use crate::census::{Boundaries, BoundaryFields, Dialect};
use crate::error::{ErrorKind, Result, fail};
use crate::geo::jis_mesh::truncate_to_10_km_code;
use crate::geo::{Area, Feature, is_vector_file, parse_mesh_code, read_vector_file};
use crate::text::split_path_fragment;

const TEXT_FIELDS: [&str; 5] = ["mesh", "code", "name", "district", "split"];
const COUNT_FIELDS: [&str; 5] = ["population", "jobs", AGE_GROUPS[0], AGE_GROUPS[1], AGE_GROUPS[2]];

/// Builds a label from the values of [`TEXT_FIELDS`] and [`COUNT_FIELDS`]. `area` defaults to the mesh code's cell.
fn build_label(texts: [Option<String>; 5], counts: &[Option<f64>], area: Option<Area>) -> Result<LabelledArea> {
    let [mesh, code, name, district, split] = texts;
    let &[Some(population), jobs, young, working, old] = counts else { fail!(Unusable, "`population` is missing") };
    let area = match (area, &mesh) {
        (Some(area), _) => area,
        (None, Some(mesh)) => parse_mesh_code(mesh)?.into(),
        (None, None) => fail!(Unusable, "`mesh` and `code` are both missing"),
    };
    let parse_split = |name: String| match Split::from_str(&name, true) {
        Ok(split) => Ok(split),
        Err(_) => fail!(Invalid, "`split` is {name:?}; expected train, val or test"),
    };
    Ok(LabelledArea {
        is_mesh: mesh.is_some(),
        district: district.or(mesh.as_deref().map(truncate_to_10_km_code)).unwrap_or_default(),
        code: mesh.or(code).or(name).unwrap_or_default(),
        area,
        counts: LabelCounts { population, jobs, ages: young.zip(working).zip(old).map(|((a, b), c)| [a, b, c]) },
        split: split.map(parse_split).transpose()?,
    })
}

/// Reads a vector file with counts as properties, a table with a `mesh` column of JIS X 0410 codes, an e-Stat mesh
/// table, or a directory of e-Stat mesh tables.
pub fn read_labels(path: &Path) -> Result<Vec<LabelledArea>> {
    read_labels_with_boundaries(path, &Boundaries::default(), Dialect::default())
}

/// Reads a table whose `code` column matches the `code` property of the features in `geometry_path`.
pub fn read_labels_with_geometry(table_path: &Path, geometry_path: &Path) -> Result<Vec<LabelledArea>> {
    let boundaries = Boundaries::new(read_vector_file(geometry_path, None)?, &BoundaryFields::default())
        .map_err(|error| error.with_context(geometry_path.display()))?;
    read_labels_with_boundaries(table_path, &boundaries, Dialect::default())
}

/// Like [`read_labels`], but a table's `code` column may also refer to a unit in `boundaries`.
pub fn read_labels_with_boundaries(
    path: &Path,
    boundaries: &Boundaries,
    dialect: Dialect,
) -> Result<Vec<LabelledArea>> {
    let (file_path, sheet_name) = split_path_fragment(path);
    let labels = if is_vector_file(path) {
        convert_features(read_vector_file(path, dialect.encoding)?)
    } else if file_path.is_dir() {
        read_mesh_directory(file_path)
    } else {
        read_file(file_path).and_then(|bytes| match estat::is_mesh_table(&bytes) {
            true => MeshTables::default().with_table(&bytes).and_then(convert_mesh_tables),
            false => parse_label_table(&bytes, sheet_name, dialect, boundaries),
        })
    };
    labels.map_err(|error| error.with_context(format!("cannot read counts from {}", path.display())))
}

fn read_file(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|error| ErrorKind::Unusable.wrap_error(error))
}

fn read_mesh_directory(directory: &Path) -> Result<Vec<LabelledArea>> {
    let entries = std::fs::read_dir(directory).map_err(|error| ErrorKind::Unusable.wrap_error(error))?;
    let paths: BTreeSet<_> = entries.flatten().map(|entry| entry.path()).filter(|path| path.is_file()).collect();
    let mut tables = MeshTables::default();
    for path in paths {
        let bytes = read_file(&path)?;
        if estat::is_mesh_table(&bytes) {
            tables = tables.with_table(&bytes).map_err(|error| error.with_context(path.display()))?;
        }
    }
    convert_mesh_tables(tables)
}

fn convert_mesh_tables(tables: MeshTables) -> Result<Vec<LabelledArea>> {
    let cells = tables.into_cell_counts();
    if cells.is_empty() {
        fail!(Unusable, "no rows of e-Stat's mesh tables were found; extract the tables if they are zipped");
    }
    let convert_cell = |(code, counts): (String, LabelCounts)| {
        let (district, area) = (truncate_to_10_km_code(&code), parse_mesh_code(&code)?.into());
        Ok(LabelledArea { code, district, area, counts, split: None, is_mesh: true })
    };
    cells.into_iter().map(convert_cell).collect()
}

fn parse_label_table(
    bytes: &[u8],
    sheet_name: Option<&str>,
    dialect: Dialect,
    boundaries: &Boundaries,
) -> Result<Vec<LabelledArea>> {
    let has_required_columns =
        |header: &Header| header.has_column("population") && (header.has_column("mesh") || header.has_column("code"));
    let table =
        Table::parse(bytes, sheet_name, dialect, "the column population, and mesh or code", has_required_columns)?;
    let find_columns =
        |names: &[&str]| names.iter().map(|name| table.header.find_column(name)).collect::<Result<Vec<_>>>();
    let (text_columns, count_columns) = (find_columns(&TEXT_FIELDS)?, find_columns(&COUNT_FIELDS[..2])?);
    let age_columns = find_age_columns(&table.header).unwrap_or_default().unwrap_or_default();
    let (code_index, municipalities) = (CodeIndex::new(boundaries), boundaries.municipalities());
    let parse_row = |row: &csv::StringRecord| {
        let columns = count_columns.iter().map(Option::as_slice).chain(age_columns.iter().map(Vec::as_slice));
        let counts = columns.map(|columns| table.sum_cells(row, columns)).collect::<Result<Vec<_>>>()?;
        let [mesh, mut code, name, mut district, split] =
            std::array::from_fn(|index| get_cell(row, text_columns[index]).map(str::to_owned));
        let mut area = None;
        if let (None, Some(code)) = (&mesh, &mut code) {
            let Some((exact_code, unit)) = code_index.find_unit(code)? else {
                fail!(Unusable, "line {}: no boundary has the code {code:?}", get_line_number(row));
            };
            exact_code.clone_into(code);
            area = Some(match unit {
                UnitId::Municipality(index) => {
                    let parent = &boundaries.districts()[municipalities[index].district];
                    district = district.or((!parent.is_implied).then(|| parent.code.clone()));
                    municipalities[index].area.clone()
                }
                UnitId::District(index) => {
                    let members = &boundaries.districts()[index].members;
                    Area::union(members.iter().map(|&member| municipalities[member].area.clone()))
                }
            });
        }
        build_label([mesh, code, name, district, split], &counts, area)
            .map_err(|error| error.with_context(format!("line {}", get_line_number(row))))
    };
    let is_total_row =
        |row: &&csv::StringRecord| get_cell(row, text_columns[0].or(text_columns[1])).is_some_and(is_total_label);
    table.rows.iter().filter(|row| !is_total_row(row)).map(parse_row).collect()
}

fn convert_features(features: Vec<Feature>) -> Result<Vec<LabelledArea>> {
    let convert_feature = |feature: Feature| {
        let read_count = |name: &&str| match feature.find_property(name) {
            Some(serde_json::Value::Number(count)) if count.as_f64() >= Some(0.0) => Ok(count.as_f64()),
            _ => feature
                .get_property_text(name)
                .map(|text| parse_count(&text, text.contains(',').then_some(',')))
                .transpose(),
        };
        let counts = COUNT_FIELDS.iter().map(read_count).collect::<Result<Vec<_>>>()?;
        if feature.is_point_or_line() {
            fail!(Unusable, "points and lines have no area; give polygons");
        }
        build_label(TEXT_FIELDS.map(|name| feature.get_property_text(name)), &counts, Some(feature.area))
    };
    let features = features.into_iter().zip(1..);
    features
        .map(|(feature, number)| {
            convert_feature(feature).map_err(|error| error.with_context(format!("feature {number}")))
        })
        .collect()
}

/// Aggregates mesh cells into the cells whose codes have `digit_count` digits: 8 for 1 km, or 6 for 10 km.
/// Other labels are returned unchanged.
pub fn coarsen_mesh_cells(
    labels: impl IntoIterator<Item = LabelledArea>,
    digit_count: usize,
) -> Result<Vec<LabelledArea>> {
    let (fine_cells, mut output): (Vec<_>, Vec<_>) =
        labels.into_iter().partition(|label| label.is_mesh && label.code.len() > digit_count);
    let mut coarse_cells = BTreeMap::<String, LabelledArea>::new();
    for cell in fine_cells {
        let code = cell.code[..digit_count].to_owned();
        if let Some(coarse_cell) = coarse_cells.get_mut(&code) {
            coarse_cell.counts = coarse_cell.counts + cell.counts;
        } else {
            coarse_cells.insert(code.clone(), LabelledArea { area: parse_mesh_code(&code)?.into(), code, ..cell });
        }
    }
    output.extend(coarse_cells.into_values());
    Ok(output)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_csv_labels(text: &str) -> Result<Vec<LabelledArea>> {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("cells.csv");
        std::fs::write(&path, text).unwrap();
        read_labels(&path)
    }

    #[test]
    fn mesh_cells_aggregate_to_1_km_cells() {
        let text = "mesh,population,age_0_14,age_15_64,age_65_plus,split\n\
                    533935991,10,1,6,2,test\n533935992,5,1,3,1,test\n533936001,7,,,,val\n";
        let labels = coarsen_mesh_cells(read_csv_labels(text).unwrap(), 8).unwrap();
        let [first, second] = &labels[..] else { panic!("{labels:?}") };
        assert_eq!((&*first.code, &*first.district, first.split), ("53393599", "533935", Some(Split::Test)));
        assert_eq!(first.counts, LabelCounts { population: 15.0, jobs: None, ages: Some([2.0, 9.0, 3.0]) });
        assert!((first.area.km2() - 1.047).abs() < 0.01);
        assert_eq!(second.counts.ages, None);
    }

    #[test]
    fn invalid_row_is_rejected_with_its_line_number() {
        for (row, expected) in [("53393,4", "not a mesh code"), ("53393599,-4", "not a count"), (",4", "both missing")]
        {
            let error = read_csv_labels(&format!("mesh,population\n53393599,1\n{row}\n")).unwrap_err().to_string();
            assert!(error.contains("line 3") && error.contains(expected), "{error}");
        }
    }
}
