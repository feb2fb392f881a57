//! Tiny's syntax tree and parser.

use std::iter::Peekable;

pub struct Definition<'t> {
    pub name: &'t str,
    pub line: u32,
    pub parameters: Vec<&'t str>,
    pub body: Body<'t>,
}

/// Statements, each with its line.
pub type Body<'t> = Vec<(u32, Statement<'t>)>;

pub enum Statement<'t> {
    Assign(&'t str, Expression<'t>),
    If(Expression<'t>, Body<'t>, Body<'t>),
    While(Expression<'t>, Body<'t>),
    Return(Expression<'t>),
    Evaluate(Expression<'t>),
}

pub enum Expression<'t> {
    Number(i64),
    Variable(&'t str),
    Call(&'t str, Vec<Expression<'t>>),
    Binary(&'t str, Box<[Expression<'t>; 2]>),
}

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 3] = [&["<", "=="], &["+", "-"], &["*", "/", "%"]];

type Result<T> = std::result::Result<T, String>;

pub fn parse(source: &str) -> Result<Vec<Definition<'_>>> {
    let mut parser = Parser(tokens(source).into_iter().peekable());
    let mut definitions = Vec::new();
    while parser.0.peek().is_some() {
        let line = parser.line();
        parser.expect("fn")?;
        let name = parser.name()?;
        parser.expect("(")?;
        definitions.push(Definition { name, line, parameters: parser.list(Parser::name)?, body: parser.block()? });
    }
    Ok(definitions)
}

/// Each with its line.
fn tokens(source: &str) -> Vec<(&str, u32)> {
    let mut tokens = Vec::new();
    for (line, number) in source.lines().zip(1..) {
        let mut rest = line.split('#').next().unwrap_or_default().trim_start();
        while let Some(first) = rest.chars().next() {
            let word = rest.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(rest.len());
            let (token, after) = rest.split_at(if rest.starts_with("==") { 2 } else { word.max(first.len_utf8()) });
            tokens.push((token, number));
            rest = after.trim_start();
        }
    }
    tokens
}

struct Parser<'t>(Peekable<std::vec::IntoIter<(&'t str, u32)>>);

impl<'t> Parser<'t> {
    fn line(&mut self) -> u32 {
        self.0.peek().map_or(0, |next| next.1)
    }

    fn take_if(&mut self, is_wanted: impl FnOnce(&str) -> bool) -> Option<&'t str> {
        self.0.next_if(|next| is_wanted(next.0)).map(|next| next.0)
    }

    fn take(&mut self, token: &str) -> bool {
        self.take_if(|next| next == token).is_some()
    }

    fn missing(&mut self, wanted: &str) -> String {
        format!("expected {wanted} before `{}`", self.0.peek().map_or("the end", |next| next.0))
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.take(token) { Ok(()) } else { Err(self.missing(&format!("`{token}`"))) }
    }

    fn name(&mut self) -> Result<&'t str> {
        self.take_if(|token| token.starts_with(char::is_alphabetic)).ok_or_else(|| self.missing("a name"))
    }

    /// Items up to a closing parenthesis.
    fn list<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.take(")") {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn block(&mut self) -> Result<Body<'t>> {
        self.expect("{")?;
        std::iter::from_fn(|| (!self.take("}")).then(|| Ok((self.line(), self.statement()?)))).collect()
    }

    fn statement(&mut self) -> Result<Statement<'t>> {
        if self.take("while") {
            return Ok(Statement::While(self.expression()?, self.block()?));
        } else if self.take("if") {
            let (condition, then) = (self.expression()?, self.block()?);
            return Ok(Statement::If(condition, then, if self.take("else") { self.block()? } else { Vec::new() }));
        }
        let statement = match (self.take("return"), self.expression()?) {
            (true, result) => Statement::Return(result),
            (false, Expression::Variable(name)) if self.take("=") => Statement::Assign(name, self.expression()?),
            (false, expression) => Statement::Evaluate(expression),
        };
        self.expect(";").map(|()| statement)
    }

    fn expression(&mut self) -> Result<Expression<'t>> {
        self.binary(&OPERATORS)
    }

    fn binary(&mut self, levels: &[&[&str]]) -> Result<Expression<'t>> {
        let Some((operators, tighter)) = levels.split_first() else { return self.operand() };
        let mut left = self.binary(tighter)?;
        while let Some(operator) = self.take_if(|token| operators.contains(&token)) {
            left = Expression::Binary(operator, Box::new([left, self.binary(tighter)?]));
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expression<'t>> {
        if let Some(number) = self.0.next_if_map(|next| next.0.parse().map_err(|_| next)) {
            return Ok(Expression::Number(number));
        } else if self.take("(") {
            let inner = self.expression()?;
            return self.expect(")").map(|()| inner);
        }
        let name = self.name()?;
        Ok(if self.take("(") {
            Expression::Call(name, self.list(Self::expression)?)
        } else {
            Expression::Variable(name)
        })
    }
}
