"""Curating ground truth: agreement, consensus, reader packs, the audit, and purging."""
