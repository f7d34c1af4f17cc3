//! Where a pak's members are: their blocks, nonces and hashes.

use crate::archive::{
    Algorithm, Block, Checksum, Contents, Coverage, Encryption, Extent, Layout, Member, Place,
};
use crate::base::error::{Result, fail};
use crate::codec::Nonce;

const SHA1_LEN: u64 = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct StoredBlock {
    pub offset: u64,
    pub len: u64,
}

/// A member's SHA-1, or the offset at which the pak has it.
#[derive(Clone, Copy)]
pub enum Digest {
    Known([u8; 20]),
    At(u64),
}

/// What only a member with several blocks or a nonce needs.
struct Details {
    first_block: usize,
    block_size: u64,
    nonce: Option<Nonce>,
}

#[derive(Default)]
pub struct PakLayout {
    /// [`Member::detail`] counts from 1 in these. With 0, all the stored bytes are one block.
    details: Vec<Details>,
    blocks: Vec<StoredBlock>,
    /// One for each member.
    pub digests: Vec<Digest>,
}

impl PakLayout {
    /// Keeps a member's blocks, and gives the number for its [`Member::detail`].
    pub fn add_details(
        &mut self,
        blocks: &[StoredBlock],
        block_size: u64,
        nonce: Option<Nonce>,
    ) -> u32 {
        self.details.push(Details {
            first_block: self.blocks.len(),
            block_size,
            nonce,
        });
        self.blocks.extend(blocks);
        self.details.len() as u32
    }

    pub fn shrink_to_fit(&mut self) {
        self.details.shrink_to_fit();
        self.blocks.shrink_to_fit();
        self.digests.shrink_to_fit();
    }

    fn details(&self, member: &Member) -> Option<&Details> {
        self.details.get(member.detail.checked_sub(1)? as usize)
    }

    fn block_size(&self, member: &Member) -> u64 {
        self.details(member)
            .map_or(member.size, |details| details.block_size)
    }

    fn extent(&self, member: &Member, block: StoredBlock) -> Extent {
        let nonce = self.details(member).and_then(|details| details.nonce);
        let encryption = match nonce {
            _ if !member.encrypted => Encryption::None,
            None => Encryption::AesEcb,
            // The counter runs on through all of a member's blocks.
            Some(nonce) => Encryption::AesCtr {
                nonce,
                position: block.offset - member.offset,
            },
        };
        Extent {
            part: 0,
            offset: block.offset,
            len: block.len,
            encryption,
        }
    }
}

impl Layout for PakLayout {
    fn place(&self, contents: &Contents, index: u32) -> Result<Place> {
        let member = contents.member(index);
        if member.is_compressed() {
            return Ok(Place::Blocks {
                block_size: self.block_size(member),
                skip: 0,
            });
        }
        let whole = StoredBlock {
            offset: member.offset,
            len: member.size,
        };
        Ok(Place::Stored(self.extent(member, whole)))
    }

    fn block(&self, contents: &Contents, index: u32, number: u64) -> Result<Block> {
        let member = contents.member(index);
        let stored = match self.details(member) {
            Some(details) => self
                .blocks
                .get(details.first_block + number as usize)
                .copied(),
            None => Some(StoredBlock {
                offset: member.offset,
                len: member.stored,
            }),
        };
        let Some(stored) = stored else {
            fail!(Damaged, "its entry is damaged: it has no block {number}");
        };
        let block_size = self.block_size(member);
        Ok(Block {
            extent: self.extent(member, stored),
            codec: member.codec,
            size: block_size.min(member.size - number * block_size),
        })
    }

    fn checksums(&self, contents: &Contents, index: u32) -> Result<Vec<Checksum>> {
        let value = match self.digests.get(index as usize) {
            Some(Digest::Known(sha1)) => sha1.to_vec(),
            Some(&Digest::At(offset)) => contents.part(0)?.read(offset, SHA1_LEN)?,
            None => return Ok(Vec::new()),
        };
        if value.iter().all(|&byte| byte == 0) {
            return Ok(Vec::new());
        }
        let covering = |covers| Checksum {
            algorithm: Algorithm::Sha1,
            covers,
            value: value.clone(),
        };
        let member = contents.member(index);
        let mut checksums = vec![covering(Coverage::StoredBytes)];
        // The engine hashes the stored bytes, but some mod tools hash the content.
        if member.is_compressed() || member.encrypted {
            checksums.push(covering(Coverage::Content));
        }
        Ok(checksums)
    }

    fn has_checksums(&self) -> bool {
        true
    }

    fn checksum_extent(&self, index: u32, _: &Member) -> Option<Extent> {
        match *self.digests.get(index as usize)? {
            Digest::At(offset) => Some(Extent {
                part: 0,
                offset,
                len: SHA1_LEN,
                encryption: Encryption::None,
            }),
            Digest::Known(_) => None,
        }
    }
}
