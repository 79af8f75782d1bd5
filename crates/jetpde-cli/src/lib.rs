//! The jetpde command.
