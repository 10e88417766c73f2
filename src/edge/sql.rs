//! A Durable Object's storage. Every call here returns JavaScript's errors, which would otherwise reset the wasm.

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize};
use wasm_bindgen::prelude::*;
use worker::js_sys::{Array, Promise};
use worker::wasm_bindgen_futures::future_to_promise;

use super::{Result, host};
use crate::relay::{Millis, Problem};

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    pub type ObjectState;
    #[wasm_bindgen(method, getter)]
    fn storage(this: &ObjectState) -> Storage;
    #[wasm_bindgen(method, js_name = waitUntil)]
    fn wait_until(this: &ObjectState, work: &Promise);

    #[derive(Clone)]
    type Storage;
    #[wasm_bindgen(method, getter)]
    fn sql(this: &Storage) -> SqlStorage;
    #[wasm_bindgen(method, catch, js_name = transactionSync)]
    fn transaction(this: &Storage, work: &mut dyn FnMut() -> Result<(), JsValue>) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = setAlarm)]
    fn set_alarm(this: &Storage, time: f64) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = getAlarm)]
    fn alarm(this: &Storage) -> Result<Promise, JsValue>;

    #[derive(Clone)]
    type SqlStorage;
    #[wasm_bindgen(method, catch, variadic)]
    fn exec(this: &SqlStorage, statement: &str, parameters: Vec<JsValue>) -> Result<Cursor, JsValue>;
    #[wasm_bindgen(method, catch, getter, js_name = databaseSize)]
    fn size(this: &SqlStorage) -> Result<f64, JsValue>;

    pub type Cursor;
    #[wasm_bindgen(method)]
    fn raw(this: &Cursor) -> JsValue;
    #[wasm_bindgen(method, getter, js_name = rowsWritten)]
    pub fn rows_written(this: &Cursor) -> f64;

    #[wasm_bindgen(catch, js_namespace = Array, js_name = from)]
    fn drain(rows: &JsValue) -> Result<Array, JsValue>;
}

#[derive(Clone)]
pub struct Sql {
    state: ObjectState,
    storage: Storage,
    sql: SqlStorage,
}

/// A column that holds JSON.
pub struct Json<T>(pub T);

/// A column that stays in JavaScript's memory.
#[derive(Deserialize)]
pub struct Blob(#[serde(with = "serde_wasm_bindgen::preserve")] pub JsValue);

pub trait Parameter {
    fn to_js(&self) -> JsValue;
}

impl Sql {
    pub fn new(state: ObjectState) -> Self {
        let storage = state.storage();
        Self { sql: storage.sql(), storage, state }
    }

    /// Runs the migrations that this database has not had. Its version is the number that it has.
    pub fn migrate(&self, migrations: &[&str]) -> Result<()> {
        self.run("CREATE TABLE IF NOT EXISTS meta (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID", &[])?;
        let version: usize = self.load("schema")?;
        match migrations.get(version..) {
            None => Err(host::unavailable(&format!("The storage has schema {version}, from a newer hooksieve."))),
            Some([]) => Ok(()),
            Some(missing) => self.transaction(|| {
                missing.iter().try_for_each(|migration| self.run(migration, &[]).map(drop))?;
                self.store("schema", &migrations.len())
            }),
        }
    }

    pub fn run(&self, statement: &str, parameters: &[&dyn Parameter]) -> Result<Cursor> {
        Ok(self.sql.exec(statement, parameters.iter().map(|parameter| parameter.to_js()).collect())?)
    }

    /// `Row` is a tuple of the columns.
    pub fn rows<Row: DeserializeOwned>(&self, query: &str, parameters: &[&dyn Parameter]) -> Result<Vec<Row>> {
        let rows = drain(&self.run(query, parameters)?.raw())?;
        serde_wasm_bindgen::from_value(rows.into())
            .map_err(|_| host::unavailable(&format!("Unreadable row from: {query}")))
    }

    /// The only column of the first row.
    pub fn value<T: DeserializeOwned>(&self, query: &str, parameters: &[&dyn Parameter]) -> Result<Option<T>> {
        Ok(self.rows::<(T,)>(query, parameters)?.into_iter().next().map(|(value,)| value))
    }

    pub fn json<T: DeserializeOwned>(&self, query: &str, parameters: &[&dyn Parameter]) -> Result<Option<T>> {
        Ok(self.value(query, parameters)?.map(|Json(value)| value))
    }

    pub fn load<T: DeserializeOwned + Default>(&self, name: &str) -> Result<T> {
        Ok(self.json("SELECT value FROM meta WHERE name = ?", &[&name])?.unwrap_or_default())
    }

    pub fn store(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let upsert = "INSERT INTO meta VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = ?2";
        self.run(upsert, &[&name, &Json(value)]).map(drop)
    }

    /// Undoes `work`'s writes if it fails. Without this, a crash is atomic but an error is not.
    pub fn transaction<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let (mut work, mut result) = (Some(work), None);
        let committed = self.storage.transaction(&mut || {
            result = work.take().map(|work| work());
            if matches!(result, Some(Ok(_))) { Ok(()) } else { Err(JsValue::NULL) }
        });
        match (result, committed) {
            (Some(Err(problem)), _) => Err(problem),
            (Some(Ok(value)), Ok(())) => Ok(value),
            (_, failure) => Err(Problem::from(failure.err().unwrap_or_default())),
        }
    }

    /// Fails unless the storage answers a read.
    pub fn ping(&self) -> Result<()> {
        self.load::<usize>("schema").map(drop)
    }

    /// In bytes.
    pub fn size(&self) -> Result<u64> {
        Ok(self.sql.size()? as u64)
    }

    /// Commits with the writes around it. A time that is not in the future can end a chain of alarms
    /// (cloudflare/workerd#6866).
    pub fn set_alarm(&self, at: Millis) -> Result<Millis> {
        let at = at.max(host::now() + 1);
        self.storage.set_alarm(at as f64)?;
        Ok(at)
    }

    /// Leaves an earlier alarm as it is.
    pub async fn set_alarm_by(&self, at: Millis) -> Result<()> {
        if self.alarm().await?.is_none_or(|alarm| alarm > at) {
            self.set_alarm(at)?;
        }
        Ok(())
    }

    pub async fn alarm(&self) -> Result<Option<Millis>> {
        Ok(self.storage.alarm()?.await?.as_f64().map(|time| time as Millis))
    }

    /// Runs `work` beyond the call that starts it.
    pub fn spawn(&self, work: impl Future<Output = ()> + 'static) {
        self.state.wait_until(&future_to_promise(async {
            work.await;
            Ok(JsValue::UNDEFINED)
        }));
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Json<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        serde_json::from_str(&String::deserialize(deserializer)?).map(Json).map_err(D::Error::custom)
    }
}

impl<T: Serialize> Parameter for Json<T> {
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
    bool: flag => JsValue::from(u8::from(*flag));
}
