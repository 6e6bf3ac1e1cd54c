mod format;
mod model;
mod source;
#[cfg(test)]
mod testing;
