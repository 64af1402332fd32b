//! A gateway to live 1C:Enterprise infobases over MCP and REST.

mod access;
mod api;
mod base;
mod cli;
mod config;
mod dispatch;
mod docs;
mod doors;
mod gateway;
mod methods;
mod observe;
mod service;
mod state_dir;
mod tls;

pub use cli::run;
