//! The report: one page, with the verdict first.

use jetpde::summary::{Estimate, LawSummary, Summary, Term, supported};
use jetpde_expr::{mathml, parse, parse_statement, statement_mathml};

use crate::plot::{Panel, short};
use crate::subject::Subject;
use crate::{diagnostics, escape, fields};

/// A 95% interval reaches so many standard errors each way.
const REACH: f64 = 1.96;
/// Longer text is not typeset.
const LONGEST: usize = 4000;
const SLIDER: &str = "const frames = document.querySelectorAll('.frame'), slider = document.getElementById('time');
slider.oninput = () => frames.forEach((frame, k) => frame.hidden = k != slider.value);";

/// A statement or an expression, typeset if it can be.
fn math(text: &str) -> String {
    let typeset = || {
        parse_statement(text).map(|own| statement_mathml(&own)).or_else(|_| parse(text).map(|ast| mathml(&ast))).ok()
    };
    let content = (text.len() <= LONGEST).then(typeset).flatten();
    content.map_or_else(|| format!("<code>{}</code>", escape(text)), |content| format!("<math>{content}</math>"))
}

fn line(text: &str) -> String {
    format!("<div class=\"line\">{}</div>", math(text))
}

/// The cells are HTML.
fn table(headers: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let rows: String = rows.map(|row| format!("<tr><td>{}</td></tr>", row.join("</td><td>"))).collect();
    if rows.is_empty() { rows } else { format!("<table><tr><th>{}</th></tr>{rows}</table>", headers.join("</th><th>")) }
}

fn list(items: &[String]) -> String {
    let items: String = items.iter().map(|item| format!("<li>{}</li>", escape(item))).collect();
    if items.is_empty() { items } else { format!("<ul>{items}</ul>") }
}

fn plots(panels: &[Panel]) -> String {
    if panels.is_empty() {
        String::new()
    } else {
        format!("<div class=\"plots\">{}</div>", panels.iter().map(Panel::svg).collect::<String>())
    }
}

fn section(title: &str, content: &str) -> String {
    if content.is_empty() { String::new() } else { format!("<h2>{title}</h2>\n{content}\n") }
}

fn folded(title: &str, text: &str) -> String {
    format!("<details><summary>{title}</summary><pre>{}</pre></details>", escape(text))
}

/// A value, its standard error and its 95% interval.
fn estimate(name: &str, value: f64, stderr: Option<f64>) -> Vec<String> {
    let number = |value: f64| supported(value, stderr).replace('-', "−");
    let [stderr, interval] = stderr.map_or(["none".into(), "not determined".into()], |stderr| {
        [
            format!("{stderr:.1e}").replace('-', "−"),
            format!("{} to {}", number(value - REACH * stderr), number(value + REACH * stderr)),
        ]
    });
    vec![math(name), number(value), stderr, interval]
}

fn verdict(summary: &Summary) -> String {
    let (class, word) = if summary.trusted { ("verdict", "Trusted") } else { ("verdict doubted", "Not trusted") };
    let adequacy = if summary.adequate == Some(false) { ", not adequate" } else { "" };
    let errors: String = summary
        .errors
        .iter()
        .map(|(field, error)| format!(" The error of {} against the reference is {error:.1e}.", escape(field)))
        .collect();
    format!(
        "<section class=\"{class}\"><strong>{word}{adequacy}</strong><p>The estimated relative error is {:.1e}.{errors} The run {}{} after {:.1} s.</p>{}{}</section>\n",
        summary.estimated_error,
        if summary.stop == jetpde::Stop::Interrupted { "was " } else { "" },
        summary.stop,
        summary.seconds,
        list(&summary.doubts.iter().chain(&summary.inadequacy).cloned().collect::<Vec<_>>()),
        list(&summary.warnings.iter().map(|warning| format!("Warning: {warning}")).collect::<Vec<_>>()),
    )
}

fn law(name: &str, law: &LawSummary) -> String {
    let call = format!("{}({})", law.function.as_deref().unwrap_or(name), law.arguments.join(", "));
    if law.formula.is_none() {
        let ranges = law
            .arguments
            .iter()
            .zip(&law.seen)
            .map(|(argument, [low, high])| vec![math(argument), short(*low), short(*high)]);
        return format!(
            "<p>{} is a network. It holds where it has seen its arguments:</p>{}",
            math(&call),
            table(&["Argument", "From", "To"], ranges)
        );
    }
    let left = if law.function.is_some() { name } else { &call };
    let terms = law.terms.iter().map(|term| estimate(&term.term, term.coefficient, term.stderr));
    let rivals: String = law.rivals.iter().map(|rival| line(&format!("{left} = {rival}"))).collect();
    let rivals = if rivals.is_empty() { rivals } else { format!("<p>These fit the data as well:</p>{rivals}") };
    let copies = [("Text", &law.formula), ("LaTeX", &law.latex), ("SymPy", &law.sympy)];
    let copies: Vec<String> =
        copies.iter().filter_map(|(kind, text)| Some(format!("{kind}:  {}", text.as_ref()?))).collect();
    let table = table(&["Term", "Coefficient", "Standard error", "95% interval"], terms);
    line(&format!("{left} = {}", Term::rounded_sum(&law.terms)))
        + &table
        + &rivals
        + &folded("As text, LaTeX and SymPy", &copies.join("\n"))
}

fn laws(summary: &Summary) -> String {
    summary.laws.iter().map(|(name, own)| law(name, own)).collect()
}

fn unknowns(summary: &Summary) -> String {
    let row = |name: String, found: &Estimate| {
        let mut cells = estimate(&name, found.value, found.stderr);
        found.range().into_iter().for_each(|range| cells[3] = range.replace('-', "−").replace("inf", "∞"));
        cells
    };
    let numbers = summary.unknowns.iter().chain(&summary.report).map(|(name, found)| row(name.clone(), found));
    let starts = summary.initial_values.iter().map(|(name, found)| row(format!("{name} at the start"), found));
    table(&["Number", "Value", "Standard error", "95% interval"], numbers.chain(starts))
}

/// The verdict, the laws and the unknowns, as a piece of HTML without styles.
pub fn brief(summary: &Summary) -> String {
    verdict(summary) + &laws(summary) + &unknowns(summary)
}

fn equations(subject: &Subject) -> String {
    let (problem, (cut, _)) = (subject.problem, subject.view(0));
    let first = &problem.experiments[0];
    let statements: String =
        first.equations.iter().chain(&first.conditions).map(|statement| line(&statement.text)).collect();
    let range = |(coordinate, [low, high]): (&jetpde::problem::Coordinate, &[f64; 2])| {
        format!(
            "{} from {} to {}{}",
            escape(&coordinate.name),
            short(*low),
            short(*high),
            if coordinate.periodic { ", periodic" } else { "" }
        )
    };
    let mut notes: Vec<String> = problem.coordinates.iter().zip(&cut.bounds).map(range).collect();
    notes.extend(first.shape.as_ref().map(|_| "within the shape".into()));
    notes.extend(
        (subject.experiments() > 1).then(|| format!("this is the first of {} experiments", subject.experiments())),
    );
    format!(
        "{statements}<p class=\"note\">{}</p>{}",
        notes.join("; "),
        folded("The problem file", &problem.source.text)
    )
}

fn film(subject: &Subject) -> String {
    let frames = fields::film(subject);
    let Some(last) = frames.len().checked_sub(1) else { return String::new() };
    let frame = |(k, panels): (usize, &Vec<Panel>)| {
        plots(panels).replacen("plots\"", if k == 0 { "plots frame\"" } else { "plots frame\" hidden" }, 1)
    };
    let slider = format!(
        "<label>Time <input id=\"time\" type=\"range\" min=\"0\" max=\"{last}\" value=\"0\" autocomplete=\"off\"></label>"
    );
    format!("{slider}{}<script>{SLIDER}</script>", frames.iter().enumerate().map(frame).collect::<String>())
}

fn data(summary: &Summary) -> String {
    let row = |fit: &jetpde::summary::DataFit| {
        let counts = [fit.used, fit.left_out, fit.missing, fit.outliers].map(|count| count.to_string());
        let purpose = if fit.test { "scored" } else { "fitted" };
        let group = fit.group.as_ref().map_or(String::new(), |group| format!(" [{group}]"));
        [escape(&(fit.file.clone() + &group)), purpose.into()]
            .into_iter()
            .chain(counts)
            .chain([short(fit.rms), short(fit.sigma)])
            .collect()
    };
    table(
        &["File", "Use", "Rows", "Outside the domain", "Missing cells", "Outliers", "RMS misfit", "Noise"],
        summary.data.iter().map(row),
    ) + &summary.likelihood.as_ref().map_or(String::new(), |own| {
        format!("<p>Log-likelihood {:.1}; AIC {:.1}; BIC {:.1}.</p>", own.log_likelihood, own.aic, own.bic)
            .replace(" -", " −")
    })
}

fn orders(summary: &Summary) -> String {
    let row = |tried: &jetpde::summary::Tried| {
        let counts = [tried.time, tried.space, tried.candidates, tried.terms].map(|count| count.to_string());
        counts.into_iter().chain([short(tried.error), if tried.chosen { "chosen" } else { "" }.into()]).collect()
    };
    table(&["Order in time", "Order in space", "Candidates", "Terms", "Error", ""], summary.orders.iter().map(row))
}

pub fn page(subject: &Subject, rows: &[Vec<Panel>]) -> String {
    let (summary, name) = (subject.summary, &subject.problem.source.name);
    let (title, file) = (escape(&subject.title()), escape(name.rsplit(['/', '\\']).next().unwrap_or(name)));
    let of_model = |draw: &dyn Fn(&jetpde::Model) -> Vec<Panel>| subject.model().map(draw).unwrap_or_default();
    let mut checks = of_model(&diagnostics::history);
    checks.extend(of_model(&|model| diagnostics::residuals(subject, model)));
    let solution: String = match rows.iter().all(|row| row.len() == 1) {
        true => format!("<div class=\"plots\">{}</div>", rows.iter().flatten().map(Panel::svg).collect::<String>()),
        false => rows.iter().map(|row| plots(row)).collect(),
    };
    let body = [
        verdict(summary),
        section("Equations", &equations(subject)),
        section("Laws found", &(laws(summary) + &plots(&of_model(&|model| diagnostics::laws(subject, model))))),
        section("Numbers", &unknowns(summary)),
        section("Solution", &solution),
        section("In time", &film(subject)),
        section("Data", &data(summary)),
        section("Convergence and residuals", &plots(&checks)),
        section("Orders compared", &orders(summary)),
    ];
    format!(
        "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{title}</title><style>{}</style></head>\n<body><main><h1>{title}</h1>\n{}<p class=\"note\">Made from {file} by jetpde {}.</p></main></body></html>\n",
        include_str!("report.css"),
        body.concat(),
        env!("CARGO_PKG_VERSION"),
    )
}
