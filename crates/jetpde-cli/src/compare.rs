//! `jetpde compare`.

use jetpde::{Ranked, Result};

use crate::arguments::Compare;
use crate::{console, folder, inputs};

/// Returns whether the best model can be trusted.
pub fn compare(Compare { models, flags }: &Compare) -> Result<bool> {
    let mut summaries = Vec::new();
    for path in models {
        let file = if path.is_dir() { path.join(folder::MODEL) } else { path.clone() };
        summaries.push((path.display().to_string(), inputs::model(&file, flags)?.summary));
    }
    let ranked = jetpde::compare(&summaries.iter().map(|(name, summary)| (&**name, summary)).collect::<Vec<_>>())?;
    console::print(match flags.json {
        true => serde_json::to_string_pretty(&ranked).expect("every key is a string"),
        false => table(&ranked),
    })?;
    if !ranked[0].trusted {
        console::note(format_args!("not trusted: the fit of the best model, {}, has doubts", ranked[0].model));
    }
    Ok(ranked[0].trusted)
}

fn table(ranked: &[Ranked]) -> String {
    let width = ranked.iter().map(|own| own.model.chars().count()).fold("model".len(), usize::max);
    let row = |own: &Ranked| {
        let Ranked { model, aic, bic, weight, .. } = own;
        let notes = [(own.trusted, "  not trusted"), (own.adequate, "  not adequate")];
        let notes: String = notes.into_iter().filter(|(holds, _)| !holds).map(|(_, note)| note).collect();
        format!("\n{model:width$} {aic:11.1} {:11.1} {bic:11.1} {weight:7.3}{notes}", aic - ranked[0].aic)
    };
    let header = format!("{:width$} {:>11} {:>11} {:>11} {:>7}", "model", "AIC", "above best", "BIC", "weight");
    header + &ranked.iter().map(row).collect::<String>()
}
