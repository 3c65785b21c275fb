package index

import (
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/lakeferry/lakeferry/internal/hudi/keytable"
	"github.com/lakeferry/lakeferry/internal/hudi/merge"
)

// A contest finds the winner for each staged key: the row with the largest precombine value, and
// of those the latest. It must be given the staged rows first.
type contest struct {
	stored *merge.Reader
	omit   []byte
	losses *Losses

	keys       keytable.Table
	contenders []contender // by key number
	holders    []holder
}

// A contender is the best staged row of a key.
type contender struct {
	row  int64
	rank merge.Rank
	// lastHolder is a position in holders + 1.
	lastHolder int32
}

// A holder is what one slice holds of a key. A key has several only if another writer doubled it,
// or deleted it in one group and added it to another.
type holder struct {
	source, previous int32
	position         int32 // in the base file, or -1
	base             merge.Rank
	logged           merge.Logged
}

// bytesPerKey is the memory that a key takes beside its text, allowing for slices that grow.
func (*contest) bytesPerKey(withHolder bool) int64 {
	size := 32 + unsafe.Sizeof(contender{})
	if withHolder {
		size += unsafe.Sizeof(holder{})
	}
	return 3 * int64(size) / 2
}

func (c *contest) add(source int, e merge.Entry) {
	if source == stagedSource {
		c.addStaged(e)
		return
	}
	number := c.keys.Find(e.Key)
	if number < 0 {
		return
	}
	last := &c.contenders[number].lastHolder
	if e.Kind == merge.BaseRow || *last == 0 || c.holders[*last-1].source != int32(source) {
		h := holder{source: int32(source), previous: *last, position: -1}
		if e.Kind == merge.BaseRow {
			h.position, h.base = int32(e.Position), e.Rank.Clone()
		}
		c.holders = append(c.holders, h)
		*last = int32(len(c.holders))
	}
	if e.Kind != merge.BaseRow {
		for i := *last; i > 0 && c.holders[i-1].source == int32(source); i = c.holders[i-1].previous {
			c.stored.Log(&c.holders[i-1].logged, e)
		}
	}
}

func (c *contest) addStaged(e merge.Entry) {
	next := contender{row: int64(e.Position), rank: e.Rank.Clone()}
	number, added := c.keys.Add(e.Key)
	if added {
		c.contenders = append(c.contenders, next)
		return
	}
	if best := &c.contenders[number]; !best.rank.Above(next.rank) {
		*best, next = next, *best
	}
	bitutil.SetBit(c.omit, int(next.row))
	c.losses.Superseded++
}

// decide routes the winners that change a stored row, and empties the contest.
func (c *contest) decide(r *router) {
	for i := range c.contenders {
		if c.contenders[i].lastHolder != 0 {
			c.decideStored(&c.contenders[i], r)
		}
	}
	c.keys.Reset()
	c.contenders, c.holders = c.contenders[:0], c.holders[:0]
}

// current returns the rank of the row that readers see, if they see one.
func (c *contest) current(h *holder) (rank merge.Rank, live bool) {
	if h.position >= 0 && c.stored.BaseWins(h.base, h.logged) {
		return h.base, true
	}
	return h.logged.Rank, h.logged.Kind == merge.LogRow
}

func (c *contest) decideStored(staged *contender, r *router) {
	var target *holder
	for i := staged.lastHolder; i > 0; i = c.holders[i-1].previous {
		h := &c.holders[i-1]
		rank, live := c.current(h)
		if live && rank.Above(staged.rank) {
			// Hudi's releases disagree on a logged loser, so only winners are written.
			bitutil.SetBit(c.omit, int(staged.row))
			c.losses.Outdated++
			return
		}
		// A deleted key returns to the base file that still holds it, or Spark's index finds it twice.
		if live || target == nil && h.position >= 0 {
			target = h
		}
	}
	if target == nil {
		return
	}
	bitutil.SetBit(c.omit, int(staged.row))
	for i := staged.lastHolder; i > 0; i = c.holders[i-1].previous {
		h := &c.holders[i-1]
		if _, live := c.current(h); h != target && !live {
			continue
		}
		r.add(int(h.source), Change{Row: staged.row, Position: h.position, Remove: h != target})
		// In a log, the row would lose to the deleted one, or its removal would take the row itself.
		hidden := h.logged.Kind == merge.RankedDelete ||
			h.position >= 0 && c.stored.BaseWins(h.base, merge.Logged{Kind: merge.LogRow, Rank: staged.rank})
		if h == target && hidden || h != target && h.source == target.source {
			r.rewrite[h.source] = true
		}
	}
}
