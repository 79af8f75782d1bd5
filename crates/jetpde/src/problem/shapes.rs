//! `[shapes]`: named parts of space, and their combinations.

use std::collections::HashMap;

use jetpde_expr::{Argument, Ast, AstKind, Name, Operator};
use jetpde_geometry::Shape;

use super::document::{Table, Text};
use super::fault::{Checked, Fault, Span, listed, suggest};
use super::scope::{Scope, constant, is_name};

/// Each kind of shape: its name, its dimension, and how it is written.
const KINDS: [(&str, usize, &str); 8] = [
    ("interval", 1, "interval(a, b)"),
    ("rectangle", 2, "rectangle([x0, y0], [x1, y1])"),
    ("triangle", 2, "triangle([x0, y0], [x1, y1], [x2, y2])"),
    ("polygon", 2, "polygon([x0, y0], [x1, y1], [x2, y2], ...)"),
    ("disk", 2, "disk([x, y], radius)"),
    ("ellipse", 2, "ellipse([x, y], a, b)"),
    ("cuboid", 3, "cuboid([x0, y0, z0], [x1, y1, z1])"),
    ("sphere", 3, "sphere([x, y, z], radius)"),
];

/// Entries of `[shapes]`.
const MAX_SHAPES: usize = 1000;

/// Builds every entry, each after those that it names.
pub(super) fn declare(table: &Table, scope: &mut Scope) -> Checked<()> {
    if let Some((name, _)) = table.entries.get(MAX_SHAPES) {
        return Err(name
            .fault(format!("there are too many shapes: the limit is {MAX_SHAPES}"))
            .help("name only the parts that statements refer to"));
    }
    let mut entries = HashMap::new();
    for (name, value) in &table.entries {
        if !is_name(&name.value) || name.value == "boundary" {
            return Err(name
                .fault(format!("`{}` cannot be the name of a shape", name.value))
                .help("a name is a letter, then letters, digits or `_`, and is not `boundary` or a keyword"));
        }
        let text = value.text()?;
        entries.insert(name.value.as_str(), (text, text.parse(jetpde_expr::parse)?));
    }
    let names: Vec<&str> = table.entries.iter().map(|(name, _)| name.value.as_str()).collect();
    for &name in &names {
        let mut path = vec![name];
        while let Some(&name) = path.last() {
            let (text, ast) = &entries[name];
            match operands(ast).into_iter().find(|used| !scope.shapes.contains_key(&used.text)) {
                Some(used) if path.contains(&used.text.as_str()) => {
                    let cycle: Vec<_> = path.into_iter().skip_while(|name| *name != used.text).collect();
                    let message = format!("`{0}` is made of itself: {1} -> {0}", used.text, cycle.join(" -> "));
                    return Err(Fault::new(&text.locate(&used.span), message).help("give each shape its own name"));
                }
                Some(used) if entries.contains_key(used.text.as_str()) => path.push(&used.text),
                Some(used) => return Err(text.place(unknown(used, &names))),
                None => {
                    if !scope.shapes.contains_key(name) {
                        let (shape, _) = whole(text, ast, scope)?;
                        scope.shapes.insert(name.into(), shape);
                    }
                    path.pop();
                }
            }
        }
    }
    Ok(())
}

/// The shape that a text describes, and its bounding box.
pub(super) fn read(text: &Text, scope: &mut Scope) -> Checked<(Shape, Vec<[f64; 2]>)> {
    whole(text, &text.parse(jetpde_expr::parse)?, scope)
}

/// An entry of `[shapes]`. The span of a fault is the name's own.
pub(super) fn named<'a>(name: &Name, scope: &'a Scope) -> Checked<&'a Shape> {
    scope.shapes.get(&name.text).ok_or_else(|| unknown(name, &scope.shapes.keys().collect::<Vec<_>>()))
}

fn unknown<S: AsRef<str>>(name: &Name, names: &[S]) -> Fault {
    let help = match names {
        [] => "describe it in [shapes], as in `hole = \"disk([0, 0], 1)\"`".into(),
        _ => suggest(&name.text, names),
    };
    Fault::new(&name.span, format!("unknown shape `{}`", name.text)).help(help)
}

/// The names that stand for shapes in `ast`.
fn operands(ast: &Ast) -> Vec<&Name> {
    match &ast.kind {
        AstKind::Name(name) => vec![name],
        AstKind::Chain(first, rest) => {
            operands(first).into_iter().chain(rest.iter().flat_map(|(_, ast)| operands(ast))).collect()
        }
        _ => Vec::new(),
    }
}

fn whole(text: &Text, ast: &Ast, scope: &mut Scope) -> Checked<(Shape, Vec<[f64; 2]>)> {
    let shape = build(text, ast, scope)?;
    let bounds = shape.bounds().ok_or_else(|| {
        text.fault("this shape is empty").help("`a - b` is the part of `a` outside `b`, and `a & b` the part in both")
    })?;
    Ok((shape, bounds))
}

fn build(text: &Text, ast: &Ast, scope: &mut Scope) -> Checked<Shape> {
    let span = text.locate(&ast.span);
    let usage =
        "write a shape such as `disk([0, 0], 1)`, or combine shapes: `|` union, `-` difference, `&` intersection";
    match &ast.kind {
        AstKind::Name(name) => named(name, scope).cloned().map_err(|fault| text.place(fault)),
        AstKind::Call(name, arguments) => simple(text, name, arguments, &span, scope),
        AstKind::Chain(first, rest) => rest.iter().try_fold(build(text, first, scope)?, |left, (operator, ast)| {
            let combine = match operator {
                Operator::Union => Shape::union,
                Operator::Sub => Shape::difference,
                Operator::Intersection => Shape::intersection,
                _ => return Err(Fault::new(&span, "shapes combine only with `|`, `-` and `&`").help(usage)),
            };
            combine(&left, &build(text, ast, scope)?).map_err(|error| Fault::new(&span, error.to_string()))
        }),
        _ => Err(Fault::new(&span, "this is not a shape").help(usage)),
    }
}

/// An argument of a simple shape.
#[derive(Clone, Copy)]
enum Datum {
    Number(f64),
    Plane([f64; 2]),
    Space([f64; 3]),
    Other,
}

fn datum(text: &Text, argument: &Argument, scope: &mut Scope) -> Checked<Datum> {
    let mut number = |ast: &Ast| constant(&scope.lower(text, ast)?, &text.locate(&ast.span));
    let Some(ast) = argument.plain() else { return Ok(Datum::Other) };
    let AstKind::List(items) = &ast.kind else { return number(ast).map(Datum::Number) };
    if items.iter().any(|item| matches!(item.kind, AstKind::List(_))) {
        return Ok(Datum::Other);
    }
    Ok(match items.iter().map(number).collect::<Checked<Vec<_>>>()?[..] {
        [x, y] => Datum::Plane([x, y]),
        [x, y, z] => Datum::Space([x, y, z]),
        _ => Datum::Other,
    })
}

fn simple(text: &Text, name: &Name, arguments: &[Argument], span: &Span, scope: &mut Scope) -> Checked<Shape> {
    use Datum::{Number, Plane, Space};
    let Some((kind, dimension, form)) = KINDS.into_iter().find(|(kind, ..)| *kind == name.text) else {
        return Err(Fault::new(&text.locate(&name.span), format!("unknown kind of shape `{}`", name.text))
            .help(suggest(&name.text, &KINDS.map(|(kind, ..)| kind))));
    };
    let space: Vec<_> = scope.space().into_iter().map(|index| &scope.coordinates[index].name).collect();
    if space.len() != dimension {
        let message = format!("`{kind}` has dimension {dimension}, but the domain has {} in space", space.len());
        let fitting: Vec<_> = KINDS.iter().filter(|kind| kind.1 == space.len()).map(|kind| kind.0).collect();
        return Err(Fault::new(span, message).help(match fitting[..] {
            [] => "shapes need one, two or three coordinates in space".into(),
            _ => format!("in {} the shapes are {}", listed(&space), listed(&fitting)),
        }));
    }
    let data = arguments.iter().map(|argument| datum(text, argument, scope)).collect::<Checked<Vec<_>>>()?;
    let corners: Option<Vec<_>> = data.iter().map(|datum| if let Plane(p) = datum { Some(*p) } else { None }).collect();
    let fault = |message| Fault::new(span, message).help(format!("write `{form}`"));
    let shape = match (kind, &data[..], corners) {
        ("interval", &[Number(a), Number(b)], _) => Shape::interval(a, b),
        ("rectangle", &[Plane(low), Plane(high)], _) => Shape::rectangle(low, high),
        ("triangle", &[Plane(p), Plane(q), Plane(r)], _) => Shape::triangle(p, q, r),
        ("polygon", _, Some(corners)) => Shape::polygon(&corners),
        ("disk", &[Plane(centre), Number(radius)], _) => Shape::disk(centre, radius),
        ("ellipse", &[Plane(centre), Number(a), Number(b)], _) => Shape::ellipse(centre, a, b),
        ("cuboid", &[Space(low), Space(high)], _) => Shape::cuboid(low, high),
        ("sphere", &[Space(centre), Number(radius)], _) => Shape::sphere(centre, radius),
        _ => return Err(fault(format!("these are not the arguments of `{kind}`"))),
    };
    shape.map_err(|error| fault(error.to_string()))
}
