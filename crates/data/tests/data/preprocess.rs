use data::{
    CategoryEncoder, ErrorKind, Imputation, Imputer, Preprocessor, Result, Scaler, Scaling, Table, Task,
};
use tensor_core::Tensor;

use crate::{assert_fails, file_of};

const HOMES: &str = "id,owner,area,view,notes,price\n\
    1,Ann,1,sea,,10.5\n2,Bob,,road,,30.5\n3,Cy,5,Sea,,10.5\n4,Di,3,sea,,30.5\n";

fn column(values: &[f64]) -> Tensor<f64> {
    Tensor::from_slice(values, [values.len()]).unwrap()
}

fn fitted() -> Preprocessor {
    let recipe = Preprocessor::builder("Price").impute(Imputation::Median).scaling(Scaling::MinMax);
    recipe.fit(&Table::from_csv(HOMES).unwrap()).unwrap()
}

#[test]
fn scalers_use_the_training_rows_and_keep_nan() -> Result<()> {
    let train = Tensor::from_vec(vec![1e9, f64::NAN, 1e9 + 4.0, 7.0, 7.0, 7.0], [2, 3])?;
    let train = train.transpose(0, 1)?;
    let test = Tensor::from_vec(vec![1e9 + 8.0, 9.0], [1, 2])?;
    for (scaler, expected) in
        [(Scaler::fit(&train, Scaling::Standard)?, 3.0), (Scaler::fit(&train, Scaling::MinMax)?, 2.0)]
    {
        let scaler = Scaler::from_state_dict(&scaler.state_dict())?;
        let scaled = scaler.transform(&test)?;
        assert_eq!(scaled.to_vec(), [expected, 2.0]);
        assert_eq!(scaler.inverse_transform(&scaled)?, test);
        assert!(scaler.transform(&train)?.to_vec()[2].is_nan());
        assert_fails(scaler.transform(&column(&[1.0])), ErrorKind::Shape, &["2 features"]);
    }
    for values in [[f64::NAN; 2], [1.0, f64::INFINITY]] {
        assert_fails(
            Scaler::fit(&column(&values), Scaling::Standard),
            ErrorKind::InvalidParameter,
            &["column 0"],
        );
    }
    Ok(())
}

#[test]
fn each_imputation() -> Result<()> {
    let train = column(&[9.0, 1.0, f64::NAN, 1.0, 2.0, 4.0, 4.0]);
    for (imputation, expected) in [
        (Imputation::Mean, 3.5),
        (Imputation::Median, 3.0),
        (Imputation::MostFrequent, 1.0),
        (Imputation::Constant(-1.0), -1.0),
    ] {
        let imputer = Imputer::from_state_dict(&Imputer::fit(&train, imputation)?.state_dict())?;
        assert_eq!(imputer.transform(&column(&[f64::NAN, 8.0]))?.to_vec(), [expected, 8.0]);
    }
    Ok(())
}

#[test]
fn labels_sort_and_merge() -> Result<()> {
    assert_eq!(CategoryEncoder::fit(["10", "9", "9.0", "-1"]).labels(), ["-1", "9", "10"]);
    assert_eq!(CategoryEncoder::fit(["a", "A"]).labels(), ["A", "a"]);

    let exact = CategoryEncoder::fit_exact(["AaBb", "aabb"]);
    let exact = CategoryEncoder::from_state_dict(&exact.state_dict())?;
    assert_eq!(exact.decode(&exact.encode(["aabb", "AaBb"])?)?, ["aabb", "AaBb"]);
    assert_fails(exact.encode(["AABB"]), ErrorKind::Index, &["\"AABB\""]);
    assert_fails(exact.decode(&Tensor::from_vec(vec![-1], [1])?), ErrorKind::Index, &["-1"]);
    Ok(())
}

#[test]
fn a_second_file_gets_the_training_files_statistics() -> Result<()> {
    let file = file_of("");
    fitted().save(&file)?;
    let loaded = Preprocessor::load(&file)?;
    assert_eq!(loaded, fitted());
    assert_eq!(loaded.feature_names(), ["area", "view=road", "view=sea"]);
    let skipped: Vec<_> = loaded.skipped_columns().iter().map(|(name, _)| name).collect();
    assert_eq!(skipped, ["id", "owner", "notes"]);

    let second = Table::from_csv("VIEW;extra;Area\nROAD;x;9,0\n;y;\n")?;
    assert_eq!(loaded.features::<f32>(&second)?.to_vec(), [2.0, 1.0, 0.0, 0.5, 0.0, 0.0]);
    Ok(())
}

#[test]
fn a_numeric_target_goes_there_and_back() -> Result<()> {
    let homes = Table::from_csv(HOMES)?;
    let targets = fitted().regression_targets::<f32>(&homes)?;
    assert_eq!(targets, Tensor::from_vec(vec![-1.0, 1.0, -1.0, 1.0], [4, 1])?);
    assert_eq!(fitted().decode_values(&targets)?, [10.5, 30.5, 10.5, 30.5]);
    assert_fails(fitted().class_targets(&homes), ErrorKind::InvalidParameter, &["numbers"]);
    Ok(())
}

#[test]
fn classes_go_there_and_back() -> Result<()> {
    let table = Table::from_csv("x,digit\n0.1,10\n0.2,2\n0.3,2\n0.4,10\n")?;
    let fitted = Preprocessor::from_bytes(&Preprocessor::fit(&table, "digit")?.to_bytes()?)?;
    assert_eq!((fitted.task(), fitted.num_outputs()), (Task::Classification, 2));
    let targets = fitted.class_targets(&table)?;
    assert_eq!(targets.to_vec(), [1, 0, 0, 1]);
    assert_eq!(fitted.decode_classes(&targets)?, ["10", "2", "2", "10"]);

    let forced = Preprocessor::builder("digit").task(Task::Regression).fit(&table)?;
    assert_eq!(forced.task(), Task::Regression);
    Ok(())
}

#[test]
fn nothing_is_made_up_unasked() -> Result<()> {
    let homes = Table::from_csv(HOMES)?;
    let strict = Preprocessor::fit(&homes, "price")?;
    assert_fails(strict.features::<f32>(&homes), ErrorKind::Format, &["line 3", "area", "impute"]);

    let odd = Table::from_csv("area,view,price\n2,park,\n")?;
    assert_fails(fitted().features::<f32>(&odd), ErrorKind::Format, &["line 2", "\"park\""]);
    assert_fails(fitted().regression_targets::<f32>(&odd), ErrorKind::Format, &["is missing"]);
    let lenient = Preprocessor::builder("price").features(&["view"]).allow_unseen(true).fit(&homes)?;
    assert_eq!(lenient.features::<f32>(&odd)?.to_vec(), [0.0, 0.0]);
    assert!(lenient.unseen_labels(&odd)?.contains(&("view", "park")));

    let slip = Table::from_csv(HOMES.replace("Cy,5", "Cy,five"))?;
    assert_fails(Preprocessor::fit(&slip, "price"), ErrorKind::Format, &["line 4", "\"five\""]);
    let leak = Preprocessor::builder("price").features(&["area", "PRICE"]).fit(&homes);
    assert_fails(leak, ErrorKind::InvalidParameter, &["cannot also be a feature"]);
    Ok(())
}

#[test]
fn features_of_one_name_are_refused_when_fitting() -> Result<()> {
    for file in ["a,a,y\n1,2,0.5\n3,4,1.5\n", "a,a,y\nu,v,0.5\nv,u,1.5\n"] {
        assert_fails(
            Preprocessor::fit(&Table::from_csv(file)?, "y"),
            ErrorKind::Format,
            &["2 columns are named"],
        );
    }
    Ok(())
}

#[test]
fn a_damaged_state_is_refused() {
    for (key, value, phrase) in [
        ("format_version", "2", "format 2"),
        ("features.count", "18446744073709551615", "features.2"),
        ("features.0.spread", "0", "spread"),
        ("features.1.labels.0", "sea", "twice"),
        ("target.offset", "NaN", "finite"),
    ] {
        let mut state = fitted().state_dict();
        state.set_value(key, value);
        assert_fails(Preprocessor::from_state_dict(&state), ErrorKind::Format, &[phrase]);
    }
}
