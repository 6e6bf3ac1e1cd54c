//! Ansible's levels of precedence.

use std::fmt;

/// The numbers are those of Ansible's manual.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    RoleDefaults = 2,
    InlineGroupVars = 3,
    InventoryAll = 4,
    PlaybookAll = 5,
    InventoryGroups = 6,
    PlaybookGroups = 7,
    InlineHostVars = 8,
    InventoryHost = 9,
    PlaybookHost = 10,
    PlayVars = 12,
    Prompt = 13,
    VarsFiles = 14,
    RoleVars = 15,
    BlockVars = 16,
    TaskVars = 17,
    IncludeVars = 18,
    SetFact = 19,
    RoleParameters = 20,
    IncludeParameters = 21,
    ExtraVars = 22,
}

impl Level {
    pub fn is_beside_playbook(self) -> bool {
        matches!(self, Level::PlaybookAll | Level::PlaybookGroups | Level::PlaybookHost)
    }

    /// As documents hold it.
    pub fn labelled(self) -> crate::model::Level {
        crate::model::Level::new(self as u32, self.to_string())
    }

    pub fn is(self, level: &crate::model::Level) -> bool {
        level.number == self as u32
    }
}

impl fmt::Display for Level {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let name = match self {
            Level::RoleDefaults => "role defaults",
            Level::InlineGroupVars => "group vars in the inventory file",
            Level::InventoryAll => "inventory group_vars/all",
            Level::PlaybookAll => "playbook group_vars/all",
            Level::InventoryGroups => "inventory group_vars",
            Level::PlaybookGroups => "playbook group_vars",
            Level::InlineHostVars => "host vars in the inventory file",
            Level::InventoryHost => "inventory host_vars",
            Level::PlaybookHost => "playbook host_vars",
            Level::PlayVars => "play vars",
            Level::Prompt => "vars_prompt",
            Level::VarsFiles => "vars_files",
            Level::RoleVars => "role vars",
            Level::BlockVars => "block vars",
            Level::TaskVars => "task vars",
            Level::IncludeVars => "include_vars",
            Level::SetFact => "set_fact or register",
            Level::RoleParameters => "role parameters",
            Level::IncludeParameters => "include parameters",
            Level::ExtraVars => "extra vars",
        };
        write!(formatter, "level {}, {name}", *self as u8)
    }
}
