//! The choice between models of the same data.

use serde::Serialize;

use crate::error::{Error, Result};
use crate::summary::Summary;

/// One model's place among others.
#[derive(Clone, Debug, Serialize)]
pub struct Ranked {
    /// The name that it was given.
    pub model: String,
    /// As in its summary.
    pub log_likelihood: f64,
    /// As in its summary.
    pub aic: f64,
    /// As in its summary.
    pub bic: f64,
    /// Akaike's weight: its share of the evidence, if these are all the models that there are.
    pub weight: f64,
    /// As in its summary.
    pub trusted: bool,
    /// As in its summary.
    pub adequate: bool,
}

/// Ranks named results that were fitted to the same values, with the best AIC first.
pub fn compare(models: &[(&str, &Summary)]) -> Result<Vec<Ranked>> {
    let (mut ranked, mut first) = (Vec::new(), None);
    for &(name, summary) in models {
        let Some(likelihood) = &summary.likelihood else {
            let cause = if summary.data.iter().all(|fit| fit.test) {
                "was fitted to no data"
            } else {
                "has no likelihood: fit it again"
            };
            return Err(Error::Input(format!("{name} {cause}")));
        };
        let rows: usize = summary.data.iter().filter(|fit| !fit.test).map(|fit| fit.used).sum();
        let (other, checksum, count) = *first.get_or_insert((name, &likelihood.data_checksum, rows));
        if *checksum != likelihood.data_checksum {
            let how = if rows == count { "their values differ".into() } else { format!("{count} and {rows} rows") };
            return Err(Error::Input(format!(
                "{other} and {name} were fitted to different data ({how}), so their likelihoods cannot be compared: \
                 fit both to the same rows and columns"
            )));
        }
        ranked.push(Ranked {
            model: name.into(),
            log_likelihood: likelihood.log_likelihood,
            aic: likelihood.aic,
            bic: likelihood.bic,
            weight: 0.0,
            trusted: summary.trusted,
            adequate: summary.adequate != Some(false),
        });
    }
    ranked.sort_by(|a, b| a.aic.total_cmp(&b.aic));
    let evidence: Vec<f64> = ranked.iter().map(|own| (0.5 * (ranked[0].aic - own.aic)).exp()).collect();
    let total: f64 = evidence.iter().sum();
    ranked.iter_mut().zip(evidence).for_each(|(own, evidence)| own.weight = evidence / total);
    Ok(ranked)
}
