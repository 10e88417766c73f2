//! A Durable Object's database. Every call here returns JavaScript's errors, which would otherwise reset the wasm.

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize};
use wasm_bindgen::prelude::*;
use worker::js_sys::{Array, Promise};

use super::host;
use super::object::ObjectState;
use crate::relay::cursor::Order;
use crate::relay::{Millis, Problem, Result};

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    type ObjectStorage;
    #[wasm_bindgen(method, getter)]
    fn sql(this: &ObjectStorage) -> Database;
    #[wasm_bindgen(method, catch, js_name = transactionSync)]
    fn transaction(this: &ObjectStorage, work: &mut dyn FnMut() -> Result<(), JsValue>) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = setAlarm)]
    fn set_alarm(this: &ObjectStorage, time: f64) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = getAlarm)]
    fn alarm(this: &ObjectStorage) -> Result<Promise, JsValue>;

    #[derive(Clone)]
    type Database;
    #[wasm_bindgen(method, catch, variadic)]
    fn exec(this: &Database, statement: &str, parameters: Vec<JsValue>) -> Result<Execution, JsValue>;
    #[wasm_bindgen(method, catch, getter, js_name = databaseSize)]
    fn size(this: &Database) -> Result<f64, JsValue>;

    type Execution;
    #[wasm_bindgen(method, catch, js_name = toArray)]
    fn rows(this: &Execution) -> Result<Array, JsValue>;
    #[wasm_bindgen(method, getter, js_name = rowsWritten)]
    fn rows_written(this: &Execution) -> f64;
}

#[derive(Clone)]
pub struct Sql {
    storage: ObjectStorage,
    database: Database,
}

/// A column that holds JSON.
pub struct JsonColumn<T>(pub T);

/// A column that stays in JavaScript's memory.
#[derive(Deserialize)]
pub struct Blob(#[serde(with = "serde_wasm_bindgen::preserve")] pub JsValue);

pub trait Parameter {
    fn to_js(&self) -> JsValue;
}

pub fn direction(order: Order) -> &'static str {
    match order {
        Order::Asc => "ASC",
        Order::Desc => "DESC",
    }
}

impl Sql {
    pub fn of(state: &ObjectState) -> Self {
        let storage: ObjectStorage = state.storage().unchecked_into();
        Self { database: storage.sql(), storage }
    }

    pub fn run(&self, statement: &str, parameters: &[&dyn Parameter]) -> Result<()> {
        self.exec(statement, parameters).map(drop)
    }

    /// Says whether the statement wrote anything.
    pub fn changes(&self, statement: &str, parameters: &[&dyn Parameter]) -> Result<bool> {
        Ok(self.exec(statement, parameters)?.rows_written() > 0.0)
    }

    /// `Row` is a struct whose fields are named as the columns are.
    pub fn rows<Row: DeserializeOwned>(&self, query: &str, parameters: &[&dyn Parameter]) -> Result<Vec<Row>> {
        let rows = self.exec(query, parameters)?.rows()?;
        serde_wasm_bindgen::from_value(rows.into())
            .map_err(|_| host::unavailable(&format!("Unreadable row from: {query}")))
    }

    /// For a query that finds one row at most.
    pub fn row<Row: DeserializeOwned>(&self, query: &str, parameters: &[&dyn Parameter]) -> Result<Option<Row>> {
        Ok(self.rows(query, parameters)?.pop())
    }

    /// The same for a query whose one column is named `value`.
    pub fn value<T: DeserializeOwned>(&self, query: &str, parameters: &[&dyn Parameter]) -> Result<Option<T>> {
        Ok(self.values(query, parameters)?.pop())
    }

    pub fn values<T: DeserializeOwned>(&self, query: &str, parameters: &[&dyn Parameter]) -> Result<Vec<T>> {
        #[derive(Deserialize)]
        struct ValueRow<T> {
            value: T,
        }
        Ok(self.rows::<ValueRow<T>>(query, parameters)?.into_iter().map(|row| row.value).collect())
    }

    pub fn json<T: DeserializeOwned>(&self, query: &str, parameters: &[&dyn Parameter]) -> Result<Option<T>> {
        Ok(self.value(query, parameters)?.map(|JsonColumn(value)| value))
    }

    pub fn in_transaction<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let (mut work, mut result) = (Some(work), None);
        let committed = self.storage.transaction(&mut || {
            result = work.take().map(|work| work());
            // The runtime rolls back if its callback throws.
            if matches!(result, Some(Ok(_))) { Ok(()) } else { Err(JsValue::NULL) }
        });
        match (result, committed) {
            (Some(Err(problem)), _) => Err(problem),
            (Some(Ok(value)), Ok(())) => Ok(value),
            (_, failure) => Err(Problem::from(failure.err().unwrap_or_default())),
        }
    }

    pub fn database_size(&self) -> Result<u64> {
        Ok(self.database.size()? as u64)
    }

    /// A time that is not in the future can end a chain of alarms (cloudflare/workerd#6866).
    pub fn write_alarm(&self, at: Millis) -> Result<()> {
        Ok(self.storage.set_alarm(at.max(host::now() + 1) as f64)?)
    }

    pub async fn alarm(&self) -> Result<Option<Millis>> {
        Ok(self.storage.alarm()?.await?.as_f64().map(|time| time as Millis))
    }

    fn exec(&self, statement: &str, parameters: &[&dyn Parameter]) -> Result<Execution> {
        Ok(self.database.exec(statement, parameters.iter().map(|parameter| parameter.to_js()).collect())?)
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for JsonColumn<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        serde_json::from_str(&String::deserialize(deserializer)?).map(JsonColumn).map_err(D::Error::custom)
    }
}

impl<T: Serialize> Parameter for JsonColumn<T> {
    fn to_js(&self) -> JsValue {
        serde_json::to_string(&self.0).ok().to_js()
    }
}

impl<T: Parameter> Parameter for Option<T> {
    fn to_js(&self) -> JsValue {
        self.as_ref().map_or(JsValue::NULL, T::to_js)
    }
}

macro_rules! parameters {
    ($($type:ty: $value:ident => $js:expr;)+) => {
        $(impl Parameter for $type {
            fn to_js(&self) -> JsValue {
                let $value = self;
                $js
            }
        })+
    };
}

parameters! {
    JsValue: value => value.clone();
    &str: text => JsValue::from_str(text);
    String: text => JsValue::from_str(text);
    i64: number => JsValue::from_f64(*number as f64);
    usize: number => JsValue::from_f64(*number as f64);
    u32: number => JsValue::from(*number);
    u16: number => JsValue::from(*number);
}
