//! Small programs that embed Ferrule.
