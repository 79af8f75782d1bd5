//! The TOML of a problem file as a tree in which every key and value knows its place.

use toml_edit::{Document, Item, TableLike};

use super::fault::{Checked, Fault, Span, suggest};

/// A key or a string, with the way it was written.
#[derive(Clone)]
pub(super) struct Text {
    pub value: String,
    /// With its quotes.
    pub span: Span,
    written: String,
}

pub(super) struct Value {
    pub span: Span,
    pub kind: Kind,
}

pub(super) enum Kind {
    Text(Text),
    Number(f64),
    List(Vec<Value>),
    Table(Table),
    /// One without quotes.
    Date(String),
    Flag(bool),
}

pub(super) struct Table {
    pub span: Span,
    /// Whether a `[header]` opened it, so that it takes every key down to the next header.
    pub headed: bool,
    pub entries: Vec<(Text, Value)>,
}

static EMPTY: Table = Table { span: 0..0, headed: false, entries: Vec::new() };

pub(super) fn parse(source: &str) -> Checked<Table> {
    let document = Document::parse(source).map_err(syntax)?;
    Ok(Table::new(document.as_table(), 0..0, false, source))
}

pub(super) fn syntax(error: toml_edit::TomlError) -> Fault {
    let fault = Fault::new(&error.span().unwrap_or(0..0), format!("this is not valid TOML: {}", error.message()));
    if error.message().contains("escape") {
        fault.help("write a path with `/`, or put it in 'single quotes'")
    } else if error.message().contains("duplicate") {
        fault.help("each key and each [section] may appear once")
    } else {
        fault.help("names, equations and expressions go in \"straight quotes\", with commas between those of a list")
    }
}

impl Text {
    fn new(value: &str, span: Span, source: &str) -> Text {
        Text { value: value.to_owned(), written: source[span.clone()].to_owned(), span }
    }

    /// A text that is the whole of its source.
    pub fn bare(value: &str) -> Text {
        Text { value: value.to_owned(), span: 0..value.len(), written: String::new() }
    }

    /// All but the quotes.
    pub fn inside(&self) -> Span {
        self.locate(&(0..self.value.len()))
    }

    /// Where these bytes of the value lie in the source.
    pub fn locate(&self, span: &Span) -> Span {
        self.position(span.start)..self.position(span.end)
    }

    fn position(&self, offset: usize) -> usize {
        let Some(quote) = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| self.written.starts_with(quote)) else {
            return self.span.start + offset;
        };
        let escapes = quote.starts_with('"');
        let mut rest = &self.written[quote.len()..];
        rest = rest.strip_prefix("\r\n").or(rest.strip_prefix('\n')).unwrap_or(rest);
        for (index, character) in self.value.char_indices() {
            // A backslash at the end of a line swallows the space after it.
            while escapes && rest.starts_with('\\') && rest[1..].starts_with(char::is_whitespace) {
                rest = rest[1..].trim_start_matches([' ', '\t', '\r', '\n']);
            }
            if index >= offset {
                break;
            }
            let width = match rest.as_bytes() {
                [b'\\', b'x', ..] if escapes => 4,
                [b'\\', b'u', ..] if escapes => 6,
                [b'\\', b'U', ..] if escapes => 10,
                [b'\\', ..] if escapes => 2,
                [b'\r', b'\n', ..] if character == '\n' => 2,
                _ => character.len_utf8(),
            };
            rest = rest.get(width..).unwrap_or("");
        }
        self.span.end - rest.len()
    }

    /// Moves a fault from bytes of the value to bytes of the source.
    pub fn place(&self, fault: Fault) -> Fault {
        Fault { span: self.locate(&fault.span), ..fault }
    }

    pub fn parse<T>(&self, parser: fn(&str) -> Result<T, jetpde_expr::Error>) -> Checked<T> {
        parser(&self.value).map_err(|error| self.place(error.into()))
    }

    pub fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::new(&self.inside(), message)
    }

    /// The position of this word among `choices`, each of which is a `what`.
    pub fn among<S: AsRef<str>>(&self, what: &str, choices: &[S]) -> Checked<usize> {
        let found = choices.iter().position(|choice| choice.as_ref() == self.value);
        found.ok_or_else(|| self.fault(format!("unknown {what} `{}`", self.value)).help(suggest(&self.value, choices)))
    }
}

impl Value {
    /// `near` stands in for the span of a table that only a dotted key implies.
    fn of_item(item: &Item, near: &Span, source: &str) -> Value {
        let table = |table: &toml_edit::Table| {
            let span = table.span().unwrap_or(near.clone());
            Value { span: span.clone(), kind: Kind::Table(Table::new(table, span, !table.is_dotted(), source)) }
        };
        match item {
            Item::Value(value) => Value::of_value(value, near, source),
            Item::Table(one) => table(one),
            Item::ArrayOfTables(many) => {
                Value { span: near.clone(), kind: Kind::List(many.iter().map(table).collect()) }
            }
            Item::None => Value { span: near.clone(), kind: Kind::Flag(false) },
        }
    }

    fn of_value(value: &toml_edit::Value, near: &Span, source: &str) -> Value {
        use toml_edit::Value as Toml;
        let span = value.span().unwrap_or(near.clone());
        let kind = match value {
            Toml::String(text) => Kind::Text(Text::new(text.value(), span.clone(), source)),
            Toml::Integer(number) => Kind::Number(*number.value() as f64),
            Toml::Float(number) => Kind::Number(*number.value()),
            Toml::Array(list) => Kind::List(list.iter().map(|value| Value::of_value(value, near, source)).collect()),
            Toml::InlineTable(table) => Kind::Table(Table::new(table, span.clone(), false, source)),
            Toml::Datetime(date) => Kind::Date(date.value().to_string()),
            Toml::Boolean(flag) => Kind::Flag(*flag.value()),
        };
        Value { span, kind }
    }

    pub fn expected(&self, what: &str) -> Fault {
        let found = match self.kind {
            Kind::Text(_) => "a string",
            Kind::Number(_) => "a number",
            Kind::List(_) => "a list",
            Kind::Table(_) => "a table",
            Kind::Date(_) => "a date",
            Kind::Flag(_) => "a boolean",
        };
        Fault::new(&self.span, format!("expected {what}, found {found}"))
    }

    pub fn text(&self) -> Checked<&Text> {
        match &self.kind {
            Kind::Text(text) => Ok(text),
            _ => Err(self.expected("a string in quotes")),
        }
    }

    pub fn flag(&self) -> Checked<bool> {
        if let Kind::Flag(flag) = self.kind { Ok(flag) } else { Err(self.expected("`true` or `false`")) }
    }

    /// The date that it is, with or without quotes.
    pub fn date(&self) -> Option<&str> {
        let (Kind::Date(text) | Kind::Text(Text { value: text, .. })) = &self.kind else { return None };
        (text.parse::<f64>().is_err() && jetpde_data::date(text).is_some()).then_some(text)
    }

    pub fn table(&self) -> Checked<&Table> {
        match &self.kind {
            Kind::Table(table) => Ok(table),
            _ => Err(self.expected("a table, `{ key = value }`")),
        }
    }

    /// Anything but a list counts as a list of one.
    pub fn list(&self) -> &[Value] {
        match &self.kind {
            Kind::List(values) => values,
            _ => std::slice::from_ref(self),
        }
    }

    /// A whole number from 1 to `most`.
    pub fn count(&self, most: usize) -> Checked<usize> {
        match self.kind {
            Kind::Number(n) if n.fract() == 0.0 && (1.0..=most as f64).contains(&n) => Ok(n as usize),
            _ => Err(Fault::new(&self.span, format!("expected a whole number from 1 to {most}"))),
        }
    }
}

impl Table {
    fn new(table: &dyn TableLike, span: Span, headed: bool, source: &str) -> Table {
        let entries = table.iter().map(|(name, item)| {
            let at = table.get_key_value(name).and_then(|(key, _)| key.span()).unwrap_or(span.clone());
            let value = Value::of_item(item, &at, source);
            (Text::new(name, at, source), value)
        });
        Table { entries: entries.collect(), span, headed }
    }

    /// Refuses any other key.
    pub fn allow(&self, keys: &[&str]) -> Checked<()> {
        self.entries.iter().try_for_each(|(key, _)| key.among("key", keys).map(drop))
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.entries.iter().find(|(name, _)| name.value == key).map(|(_, value)| value)
    }

    pub fn require(&self, key: &str, example: &str) -> Checked<&Value> {
        let missing = || Fault::new(&self.span, format!("`{key}` is missing"));
        self.get(key).ok_or_else(|| missing().help(format!("add it, as in `{key} = {example}`")))
    }

    pub fn text(&self, key: &str) -> Checked<Option<&Text>> {
        self.get(key).map(Value::text).transpose()
    }

    /// Empty where the key is absent, like `tables` and `section`.
    pub fn texts(&self, key: &str) -> Checked<Vec<&Text>> {
        self.get(key).into_iter().flat_map(Value::list).map(Value::text).collect()
    }

    pub fn tables(&self, key: &str) -> Checked<Vec<&Table>> {
        self.get(key).into_iter().flat_map(Value::list).map(Value::table).collect()
    }

    pub fn section(&self, key: &str) -> Checked<&Table> {
        self.get(key).map_or(Ok(&EMPTY), Value::table)
    }
}
